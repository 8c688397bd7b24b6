#include "capture/doctor/doctor.h"
#include "image/image.h"
#include "link/cortex_m.h"
#include "target/cortex_m/claim.h"

static void check_setup(struct checklist *list, struct link *link)
{
    struct link_setup setup = {0};
    struct error text;
    if (link->operations->describe &&
        link->operations->describe(link, &setup, &text) != STATUS_OK) {
        checklist_add(list, "server", false, "%s", text.text);
        return;
    }
    if (setup.server[0])
        checklist_add(list, "server", !setup.side_effect, "%s%s%s", setup.server,
                      setup.side_effect ? ": " : "", setup.side_effect ? setup.side_effect : "");
    if (!setup.probe[0])
        return;
    error_write(&text, "%s", setup.probe);
    if (setup.clock_khz)
        error_append(&text, ", at %u kHz", setup.clock_khz);
    if (setup.slowness)
        error_append(&text, ": %s", setup.slowness);
    checklist_add(list, "probe", !setup.slowness, "%s", text.text);
}

static void name_cortex_m(struct target *target, struct error *text)
{
    static const struct {
        uint16_t part;
        const char *name;
    } cores[] = {{0xc20, "M0"},   {0xc60, "M0+"}, {0xc21, "M1"},  {0xc23, "M3"},
                 {0xc24, "M4"},   {0xc27, "M7"},  {0xd20, "M23"}, {0xd21, "M33"},
                 {0xd31, "M35P"}, {0xd24, "M52"}, {0xd22, "M55"}, {0xd23, "M85"}};
    uint32_t cpuid;
    struct error ignored;
    if (!cortex_m_can_debug(&target->link->settings) ||
        link_read_word(target->link, CORTEX_M_CPUID, &cpuid, &ignored) != STATUS_OK)
        return;
    for (size_t i = 0; i < ARRAY_COUNT(cores); i++) {
        if (cores[i].part == (cpuid >> 4 & 0xfff))
            error_write(text, "Cortex-%s r%up%u", cores[i].name, (unsigned)(cpuid >> 20 & 0xf),
                        (unsigned)(cpuid & 0xf));
    }
}

static void check_chip(struct checklist *list, struct target *target)
{
    const struct link *link = target->link;
    const struct chip_family *family = target->chip.family;
    struct error core;
    error_write(&core, "%s", image_info(target->image)->cpu_name);
    name_cortex_m(target, &core);
    checklist_add(list, "chip", true, "%s; %s", family ? family->name : "family not known",
                  core.text);

    unsigned count = 0;
    for (unsigned i = 0; i < link->core_count; i++)
        count += link_has_core(link, i);
    if (count > 1)
        checklist_add(list, "cores", true, "%u, of which this is core %u; --core N or all chooses",
                      count, link->settings.core);
    else
        checklist_add(list, "cores", true, "one that this link shows");
}

static void check_family(struct checklist *list, struct target *target)
{
    const struct chip_family *family = target->chip.family;
    struct error why;
    enum chip_protection protection = chip_protection_of(target, &why);
    if (protection == CHIP_PROTECTION_ON)
        checklist_add(list, "protection", false,
                      "read-out protection is on, so flash cannot be read, and may stop for a "
                      "debugger; remove it with the vendor's tool, which erases the chip");
    else
        checklist_add(list, "protection", true, "%s",
                      protection == CHIP_PROTECTION_OFF ? "off" : "the debug port is open");
    struct image_symbol symbol;
    bool loses_sleep = family && family->systick_stops &&
                       image_find_symbol(target->image, "fwprof_systick", &symbol);
    checklist_add(list, "sleep", !loses_sleep, "%s",
                  !family         ? "not known; some chips cannot be read while they sleep"
                  : family->sleep ? family->sleep
                                  : "no known effect on profiling");
}

static unsigned active_fault(struct link *link)
{
    uint32_t icsr;
    struct error ignored;
    if (!cortex_m_can_debug(&link->settings) ||
        link_read_word(link, CORTEX_M_ICSR, &icsr, &ignored) != STATUS_OK)
        return 0;
    return link_cpu_debug(link)->is_fault(icsr & ICSR_VECTACTIVE) ? icsr & ICSR_VECTACTIVE : 0;
}

/* Gives whether `record` could have the core run. */
static bool check_state(struct checklist *list, struct target *target)
{
    struct link *link = target->link;
    enum core_state state;
    uint32_t claim = 0;
    struct error why;
    char name[40];
    if (link->operations->state(link, &state, &why) != STATUS_OK ||
        claim_find(target, &claim, &why) != STATUS_OK) {
        checklist_add(list, "state", false, "%s", why.text);
        return false;
    }
    unsigned fault = state == CORE_EXITED ? 0 : active_fault(link);
    if (state == CORE_LOCKED_UP || state == CORE_EXITED) {
        checklist_add(list, "state", false, "the %s; reset the target",
                      state == CORE_EXITED ? "firmware has exited" : "core is locked up");
    } else if (fault) {
        cpu_interrupt_name(link->settings.cpu, fault, name, sizeof name);
        checklist_add(list, "state", false,
                      "the core is in its %s handler; look at it in a debugger, or reset it", name);
    } else if (state == CORE_STOPPED) {
        checklist_add(list, "state", false, "%s",
                      claim ? "an fwprof that was killed left the core halted; `record` resumes it"
                            : "the core is halted; `record` runs it for the capture, and with "
                              "--leave running, afterwards too");
    } else {
        checklist_add(list, "state", true, "the core runs");
    }
    return state != CORE_LOCKED_UP && state != CORE_EXITED;
}

bool doctor_check_hardware(struct checklist *list, struct target *target)
{
    struct link *link = target->link;
    struct error ignored;
    check_setup(list, link);
    /* Through a GDB server, a capture has no use for the family. */
    if (!link->operations->transfer && !link->halts_are_biased &&
        cortex_m_can_debug(&link->settings))
        (void)chip_identify(link, &target->chip.family, &ignored);
    if (!link->broken)
        check_chip(list, target);
    bool can_run = !link->broken && check_state(list, target);
    if (!link->broken)
        check_family(list, target);
    return can_run;
}
