/* The DWT, ITM and TPIU, as far as the SWO pin (Armv7-M, C1.7, C1.8, C1.10 and appendix D4). */
#include "chip.h"

#include <string.h>

#define ITM_STIMULUS 0xe0000000U
#define ITM_TER 0xe0000e00U
#define ITM_TPR 0xe0000e40U
#define ITM_TCR 0xe0000e80U
#define ITM_LAR 0xe0000fb0U
#define ITM_LSR 0xe0000fb4U
#define DWT_CTRL 0xe0001000U
#define DWT_CYCCNT 0xe0001004U
#define DWT_PCSR 0xe000101cU
#define TPIU_SSPSR 0xe0040000U
#define TPIU_CSPSR 0xe0040004U
#define TPIU_ACPR 0xe0040010U
#define TPIU_SPPR 0xe00400f0U
#define TPIU_FFCR 0xe0040304U
#define TPIU_TYPE 0xe0040fc8U

#define DEMCR_TRCENA BIT(24)
#define CYCCNTENA BIT(0)
#define CYCTAP BIT(9)
#define PCSAMPLENA BIT(12)
#define EXCTRCENA BIT(16)
#define NOTRCPKT BIT(27)
#define ITMENA BIT(0)
#define TXENA BIT(3)
#define FORMATTER_ON BIT(1)
#define UNLOCK_KEY 0xc5acce55U

enum {
    PROTOCOL_NRZ = 2,
    FIFO_BYTES = 16,
    BITS_PER_BYTE = 10,
    FRAMES_PER_ID = 4,
    PACKET_EXCEPTION = 0x0e,
    PACKET_SLEEP = 0x15,
    PACKET_PC = 0x17,
    PACKET_OVERFLOW = 0x70,
};

static bool is_powered(const struct chip *chip)
{
    return chip->debug.monitor_control & DEMCR_TRCENA;
}

static uint64_t core_cycles(const struct chip *chip)
{
    return chip->now - chip->core.halted_cycles;
}

static void put_on_wire(struct trace *trace, const uint8_t *bytes, size_t size)
{
    if (trace->protocol == PROTOCOL_NRZ && size <= sizeof trace->wire - trace->wire_used) {
        memcpy(trace->wire + trace->wire_used, bytes, size);
        trace->wire_used += size;
    }
}

/* Like the chip of the real capture, the formatter sends no sync, and repeats the ID. */
static void format_byte(struct trace *trace, uint8_t byte)
{
    if (trace->frame_used == 0) {
        trace->frame[15] = 0;
        if (trace->frames++ % FRAMES_PER_ID == 0)
            trace->frame[trace->frame_used++] = (uint8_t)((trace->itm_control >> 16) << 1 | 1);
    }
    size_t at = trace->frame_used++;
    trace->frame[at] = at % 2 ? byte : byte & 0xfe;
    if (at % 2 == 0)
        trace->frame[15] |= (uint8_t)((byte & 1) << at / 2);
    if (trace->frame_used == 15) {
        put_on_wire(trace, trace->frame, sizeof trace->frame);
        trace->frame_used = 0;
    }
}

static void transmit(struct trace *trace, uint8_t byte)
{
    trace->wire_free_at += (uint64_t)BITS_PER_BYTE * (trace->prescaler + 1);
    if (trace->formatter & FORMATTER_ON)
        format_byte(trace, byte);
    else
        put_on_wire(trace, &byte, 1);
}

static bool has_room(const struct chip *chip, size_t size)
{
    uint64_t byte_cycles = (uint64_t)BITS_PER_BYTE * (chip->trace.prescaler + 1);
    return chip->trace.wire_free_at <= chip->now + (FIFO_BYTES - size) * byte_cycles;
}

static bool send_packet(struct chip *chip, uint8_t header, uint32_t payload, size_t size)
{
    struct trace *trace = &chip->trace;
    if (!is_powered(chip) || !(trace->itm_control & ITMENA) || !chip->set.trace)
        return false;
    if (!has_room(chip, size + 1 + trace->overflowed)) {
        trace->overflowed = true;
        return false;
    }
    if (trace->wire_free_at < chip->now)
        trace->wire_free_at = chip->now;
    if (trace->overflowed) {
        transmit(trace, PACKET_OVERFLOW);
        trace->overflowed = false;
        chip->count.swo_overflows++;
    }
    transmit(trace, header);
    for (size_t i = 0; i < size; i++)
        transmit(trace, (uint8_t)(payload >> 8 * i));
    return true;
}

static uint64_t sample_period(const struct trace *trace)
{
    return (uint64_t)((trace->dwt_control >> 1 & 15) + 1) *
           (trace->dwt_control & CYCTAP ? 1024 : 64);
}

uint64_t trace_next_event(const struct chip *chip)
{
    const uint32_t needed = CYCCNTENA | PCSAMPLENA;
    bool sampling = is_powered(chip) && (chip->trace.dwt_control & needed) == needed;
    return sampling && !chip->core.halted ? chip->trace.next_sample + chip->core.halted_cycles
                                          : NEVER;
}

void trace_update(struct chip *chip)
{
    struct trace *trace = &chip->trace;
    if (trace_next_event(chip) > chip->now)
        return;
    while (trace->next_sample <= core_cycles(chip))
        trace->next_sample += sample_period(trace);
    if (trace->itm_control & TXENA)
        chip->count.swo_samples += chip->core.asleep
                                       ? send_packet(chip, PACKET_SLEEP, 0, 1)
                                       : send_packet(chip, PACKET_PC, chip->core.pc, 4);
}

void trace_exception(struct chip *chip, unsigned exception, unsigned function)
{
    if (chip->trace.dwt_control & EXCTRCENA && chip->trace.itm_control & TXENA)
        send_packet(chip, PACKET_EXCEPTION, exception | function << 12, 2);
}

size_t trace_collect(struct chip *chip, uint8_t *to, size_t most)
{
    struct trace *trace = &chip->trace;
    size_t size = trace->wire_used < most ? trace->wire_used : most;
    memcpy(to, trace->wire, size);
    trace->wire_used -= size;
    memmove(trace->wire, trace->wire + size, trace->wire_used);
    return size;
}

/* Asleep, the last instruction that ran is the WFI. */
static uint32_t read_pcsr(struct chip *chip)
{
    chip->count.pcsr_reads++;
    if (!chip->set.pcsr || !is_powered(chip))
        return 0;
    if (chip->core.halted)
        return UINT32_MAX;
    return chip->core.asleep ? chip->core.last_pc : chip->core.pc;
}

static uint32_t counted_cycles(const struct chip *chip)
{
    return chip->trace.dwt_control & CYCCNTENA ? (uint32_t)core_cycles(chip) : 0;
}

/* The registers that simply hold what was written. */
static uint32_t *plain_register(struct trace *trace, uint32_t address)
{
    switch (address) {
    case ITM_TER:
        return &trace->itm_enable;
    case ITM_TPR:
        return &trace->itm_privilege;
    case ITM_TCR:
        return &trace->itm_control;
    case TPIU_CSPSR:
        return &trace->port_size;
    case TPIU_ACPR:
        return &trace->prescaler;
    case TPIU_SPPR:
        return &trace->protocol;
    case TPIU_FFCR:
        return &trace->formatter;
    default:
        return NULL;
    }
}

uint32_t trace_read(struct chip *chip, uint32_t address)
{
    struct trace *trace = &chip->trace;
    if (plain_register(trace, address))
        return *plain_register(trace, address);
    switch (address) {
    case ITM_LSR:
        return trace->itm_unlocked ? 1 : 3;
    case DWT_CTRL:
        return trace->dwt_control | (chip->set.trace ? 0 : NOTRCPKT);
    case DWT_CYCCNT:
        return counted_cycles(chip) + trace->cycle_offset;
    case DWT_PCSR:
        return read_pcsr(chip);
    case TPIU_SSPSR:
        return 0xb;
    case TPIU_TYPE:
        return 0xca1;
    default:
        return address - ITM_STIMULUS < 0x80 && has_room(chip, 6);
    }
}

static void write_dwt_control(struct chip *chip, uint32_t value)
{
    struct trace *trace = &chip->trace;
    uint32_t cycles = trace_read(chip, DWT_CYCCNT);
    trace->dwt_control = value & (chip->set.trace ? 0x7f1fffU : 0);
    trace->cycle_offset = cycles - counted_cycles(chip);
    trace->next_sample = core_cycles(chip) + sample_period(trace);
}

void trace_write(struct chip *chip, uint32_t address, uint32_t value, unsigned size)
{
    struct trace *trace = &chip->trace;
    unsigned port = (address - ITM_STIMULUS) / 4;
    if (address == ITM_LAR)
        trace->itm_unlocked = value == UNLOCK_KEY;
    else if (port < 32 && trace->itm_enable & BIT(port))
        send_packet(chip, (uint8_t)(port << 3 | (size == 4 ? 3 : size)), value, size);
    else if (address == DWT_CTRL && is_powered(chip))
        write_dwt_control(chip, value);
    else if (address == DWT_CYCCNT)
        trace->cycle_offset = value - counted_cycles(chip);
    else if (plain_register(trace, address) && (address >= DWT_CTRL || trace->itm_unlocked))
        *plain_register(trace, address) = value;
}
