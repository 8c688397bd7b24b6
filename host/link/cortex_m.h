/*
 * The Cortex-M debug registers (ARMv7-M Architecture Reference Manual, C1.6 and C1.8), and run
 * control through them for any link that has `transfer`.
 */
#ifndef LINK_CORTEX_M_H
#define LINK_CORTEX_M_H

#include "link/link.h"

#define CORTEX_M_DWT_CTRL UINT32_C(0xe0001000)
#define CORTEX_M_DWT_PCSR UINT32_C(0xe000101c)
#define CORTEX_M_CPUID UINT32_C(0xe000ed00)
#define CORTEX_M_ICSR UINT32_C(0xe000ed04)
#define CORTEX_M_VTOR UINT32_C(0xe000ed08)
#define CORTEX_M_DFSR UINT32_C(0xe000ed30)
#define CORTEX_M_DHCSR UINT32_C(0xe000edf0)
#define CORTEX_M_DCRSR UINT32_C(0xe000edf4)
#define CORTEX_M_DCRDR UINT32_C(0xe000edf8)
#define CORTEX_M_DEMCR UINT32_C(0xe000edfc)

#define DHCSR_KEY UINT32_C(0xa05f0000)
#define DHCSR_C_DEBUGEN (UINT32_C(1) << 0)
#define DHCSR_C_HALT (UINT32_C(1) << 1)
#define DHCSR_S_REGRDY (UINT32_C(1) << 16)
#define DHCSR_S_HALT (UINT32_C(1) << 17)
#define DHCSR_S_SLEEP (UINT32_C(1) << 18)
#define DHCSR_S_LOCKUP (UINT32_C(1) << 19)
#define DHCSR_S_RESET_ST (UINT32_C(1) << 25)

#define DCRSR_WRITE (UINT32_C(1) << 16)

#define DFSR_DWTTRAP (UINT32_C(1) << 2)
#define DFSR_VCATCH (UINT32_C(1) << 3)

#define DEMCR_MON_EN (UINT32_C(1) << 16)
#define DEMCR_MON_REQ (UINT32_C(1) << 19)
#define DEMCR_TRCENA (UINT32_C(1) << 24)

#define ICSR_VECTACTIVE UINT32_C(0x1ff)

#define CORTEX_M_HALT_NOTE UINT32_C(0x66777070) /* "fwpp" */

/* Whether the firmware's CPU has these registers. */
bool cortex_m_can_debug(const struct link_settings *settings);

/*
 * Changes a word on the system bus that the firmware may be changing too, or that reads wrong in
 * sleep. A running core is stopped twice, each time for one packet. Gives what the word was.
 */
enum status cortex_m_change_word(struct link *link, uint32_t address, uint32_t mask, uint32_t value,
                                 uint32_t *before, struct error *err);

/* Operations for a link's table. */
enum status cortex_m_state(struct link *link, enum core_state *state, struct error *err);
enum status cortex_m_halt(struct link *link, enum core_state *state, struct error *err);
enum status cortex_m_resume(struct link *link, struct error *err);
enum status cortex_m_read_registers(struct link *link, uint64_t wanted, struct registers *registers,
                                    struct error *err);
enum status cortex_m_write_register(struct link *link, unsigned slot, uint64_t value,
                                    struct error *err);
enum status cortex_m_sample_pc(struct link *link, uint64_t *pc, enum core_state *state,
                               struct error *err);

#endif
