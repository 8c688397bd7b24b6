/*
 * A Cortex-M is halted through its debug registers, behind OpenOCD's back: that takes a twentieth
 * of the time of `halt` and `resume`, and the user's GDB sees nothing. Other CPUs use those two.
 */
#include "link/openocd/openocd.h"

#include "cpu/cpu.h"
#include "link/bytes/tcp.h"
#include "link/cortex_m.h"
#include "link/openocd/memory.h"
#include "link/openocd/setup.h"
#include "link/openocd/tcl.h"
#include "os/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A target is out of reach for a moment while it resets. */
#define RECOVERY_TIME 1.0
#define RECOVERY_PAUSE 0.05
/* Longer than the timer of fwprof_lease. */
#define LEASE_TIME 4.0

static enum status read_state(struct link *link, enum core_state *state, struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    *state = CORE_HELD;
    if (link->held)
        return STATUS_OK;
    for (double deadline = clock_now() + RECOVERY_TIME;; clock_sleep(RECOVERY_PAUSE)) {
        enum status status = openocd_call(openocd, err, "fwprof_state");
        if (status != STATUS_OK)
            return status;
        link->reset_seen |= strcmp(openocd->result, "reset") == 0;
        *state = strcmp(openocd->result, "halted") == 0 ? CORE_STOPPED : CORE_RUNNING;
        if (*state == CORE_STOPPED || strstr(openocd->result, "running"))
            return STATUS_OK;
        if (clock_now() >= deadline)
            break;
    }
    error_write(err,
                "%s cannot reach the target, whose state is '%.20s'; check its power, its reset "
                "line and the cable",
                link->name, openocd->result);
    openocd_server_explain(openocd->server, err);
    return STATUS_FAILED;
}

static enum status end_lease(struct openocd_link *openocd, struct error *err)
{
    openocd->leased = false;
    return openocd_call(openocd, err, "fwprof_release %d", openocd->polls);
}

static enum status halt_cortex_m(struct link *link, enum core_state *state, struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    if (!openocd->leased)
        buffer_printf(&openocd->script,
                      "fwprof_lease %d {write_memory 0x%" PRIx32 " 32 0x%" PRIx32 "}; ",
                      openocd->polls, CORTEX_M_DHCSR, DHCSR_KEY | DHCSR_C_DEBUGEN);
    enum status status = cortex_m_halt(link, state, err);
    openocd->leased = link->held;
    return status == STATUS_OK && !link->held ? end_lease(openocd, err) : status;
}

static enum status halt_by_command(struct link *link, enum core_state *state, struct error *err)
{
    enum status status = read_state(link, state, err);
    if (status != STATUS_OK || *state != CORE_RUNNING)
        return status;
    struct openocd_link *openocd = (struct openocd_link *)link;
    link->held = true;
    *state = CORE_HELD;
    status = openocd_call(openocd, err, "fwprof_lease %d resume; halt 2000", openocd->polls);
    openocd->leased = true;
    return status;
}

static enum status resume_by_command(struct link *link, struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    if (openocd->leased)
        buffer_printf(&openocd->script, "fwprof_release %d; ", openocd->polls);
    link->held = openocd->leased = false;
    return openocd_call(openocd, err, "resume");
}

static enum status resume_cortex_m(struct link *link, struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    if (!link->held)
        return resume_by_command(link, err);
    /* No renewal: resuming is right even if the lease has run out. */
    openocd->leased = false;
    enum status status = cortex_m_resume(link, err);
    return status == STATUS_OK ? end_lease(openocd, err) : status;
}

static enum status park(struct link *link, struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    enum status status = openocd->leased ? end_lease(openocd, err) : STATUS_OK;
    link->held = false;
    return status == STATUS_OK ? openocd_call(openocd, err, "halt 2000") : status;
}

static const char *register_name(const struct link *link, unsigned slot)
{
    return link->settings.cpu ? link->settings.cpu->registers[slot].name : "pc";
}

static enum status read_named_registers(struct link *link, uint64_t wanted,
                                        struct registers *registers, struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    unsigned count = link->settings.cpu ? link->settings.cpu->register_count : 1;
    for (unsigned slot = 0; slot < count; slot++) {
        if (!(wanted & LINK_SLOT(slot)))
            continue;
        uint64_t value;
        enum status status =
            openocd_call(openocd, err, "lindex [get_reg -force %s] 1", register_name(link, slot));
        if (status == STATUS_OK)
            status = openocd_take_number(openocd, &value, err);
        if (status == STATUS_OK)
            registers_set(registers, slot, value);
        else if (link->broken || slot == link_pc_slot(link))
            return status;
    }
    return STATUS_OK;
}

static enum status write_named_register(struct link *link, unsigned slot, uint64_t value,
                                        struct error *err)
{
    return openocd_call((struct openocd_link *)link, err, "set_reg {%s 0x%" PRIx64 "}",
                        register_name(link, slot), value);
}

static enum status describe(struct link *link, struct link_setup *setup, struct error *err)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    enum status status = openocd_call(openocd, err, "%s", OPENOCD_SETUP_SCRIPT);
    if (status == STATUS_OK)
        openocd_setup_parse(openocd->result, setup);
    return status;
}

static void close_link(struct link *link)
{
    struct openocd_link *openocd = (struct openocd_link *)link;
    if (link->broken && link->held)
        openocd_abandon_lease(openocd);
    byte_link_close(openocd->bytes);
    openocd_server_close(openocd->server);
    buffer_free(&openocd->script);
    buffer_free(&openocd->request);
    buffer_free(&openocd->input);
    free(openocd);
}

static enum status ask_number(struct openocd_link *openocd, const char *script, uint64_t *value,
                              struct error *err)
{
    enum status status = openocd_call(openocd, err, "%s", script);
    return status == STATUS_OK ? openocd_take_number(openocd, value, err) : status;
}

/* The current target belongs to each connection, so other clients keep theirs. */
static enum status select_core(struct link *link, unsigned core, struct error *err)
{
    (void)err;
    struct openocd_link *openocd = (struct openocd_link *)link;
    openocd->must_select |= core != link->settings.core;
    link->settings.core = core;
    link->old_causes = openocd->old_causes[core];
    return STATUS_OK;
}

static enum status list_targets(struct openocd_link *openocd, uint64_t *current, struct error *err)
{
    struct link *link = &openocd->link;
    uint64_t count = 0;
    enum status status = ask_number(openocd, "fwprof_targets", &count, err);
    if (status != STATUS_OK || count == 0)
        return status;
    link->core_count = count < OPENOCD_MAX_TARGETS ? (unsigned)count : OPENOCD_MAX_TARGETS;
    status = openocd_take_number(openocd, current, err);
    for (unsigned i = 0; status == STATUS_OK && i < link->core_count; i++) {
        uint64_t usable = 0;
        status = openocd_take_number(openocd, &usable, err);
        link->absent_cores |= (uint64_t)!usable << i;
    }
    return status;
}

static enum status pick_target(struct openocd_link *openocd, struct error *err)
{
    struct link *link = &openocd->link;
    uint64_t core = 0;
    enum status status = list_targets(openocd, &core, err);
    if (status != STATUS_OK)
        return status;
    if (link->settings.core_given)
        core = link->settings.core;
    if (core >= link->core_count)
        return error_set(err, "%s has no target number %" PRIu64 "; its `targets` command lists %u",
                         link->name, core, link->core_count);
    link->settings.core = (unsigned)core;
    openocd->must_select = true;
    return STATUS_OK;
}

static enum status set_up_cortex_m(struct openocd_link *openocd, struct error *err)
{
    struct link *link = &openocd->link;
    uint64_t high_level = 0;
    enum status status = ask_number(openocd, OPENOCD_IS_HIGH_LEVEL, &high_level, err);
    link->rewrites_demcr = high_level != 0;
    unsigned chosen = link->settings.core;
    for (unsigned core = 0; status == STATUS_OK && core < link->core_count; core++) {
        if (core != chosen && link->absent_cores >> core & 1)
            continue;
        select_core(link, core, err);
        /* Of a target that is out of reach, the first look at its state tells more. */
        status = link_read_word(link, CORTEX_M_DFSR, &openocd->old_causes[core], err);
        status = link->broken ? status : STATUS_OK;
    }
    select_core(link, chosen, err);
    return status;
}

/* How each kind of debug unit is driven. */
static const struct driver {
    struct link_operations operations;
    enum status (*set_up)(struct openocd_link *openocd, struct error *err); /* Optional. */
} drivers[DEBUG_UNIT_COUNT] = {
    [DEBUG_UNIT_GENERIC].operations =
        {
            .close = close_link,
            .read = openocd_read_memory,
            .write = openocd_write_memory,
            .state = read_state,
            .halt = halt_by_command,
            .resume = resume_by_command,
            .read_registers = read_named_registers,
            .park = park,
            .select_core = select_core,
            .describe = describe,
        },
    [DEBUG_UNIT_CORTEX_M].operations =
        {
            .close = close_link,
            .read = openocd_read_memory,
            .write = openocd_write_memory,
            .state = read_state,
            .halt = halt_cortex_m,
            .resume = resume_cortex_m,
            .read_registers = cortex_m_read_registers,
            .write_register = write_named_register,
            .sample_pc = cortex_m_sample_pc,
            .read_repeated = openocd_read_repeated,
            .transfer = openocd_transfer,
            .sample_window = openocd_sample_window,
            .park = park,
            .select_core = select_core,
            .describe = describe,
        },
    [DEBUG_UNIT_CORTEX_M].set_up = set_up_cortex_m,
};

/*
 * A killed fwprof leaves the core halted and polling off, until its lease runs out. That is not the
 * state to find the target in, and to restore.
 */
static enum status await_free_core(struct openocd_link *openocd, struct error *err)
{
    for (double deadline = clock_now() + LEASE_TIME;; clock_sleep(RECOVERY_PAUSE)) {
        uint64_t leased = 0;
        enum status status = ask_number(openocd, "info exists ::fwprof_timer", &leased, err);
        if (status != STATUS_OK || !leased || clock_now() >= deadline)
            return status;
    }
}

static enum status set_up(struct openocd_link *openocd, struct error *err)
{
    uint64_t answer = 0;
    enum status status = openocd_prepare(openocd, err);
    if (status == STATUS_OK)
        status = pick_target(openocd, err);
    if (status == STATUS_OK)
        status = ask_number(openocd, "llength [info commands read_memory]", &answer, err);
    if (status == STATUS_OK && !answer)
        return error_set(err, "%s is older than 0.12; use its GDB port, with --gdb",
                         openocd->link.name);
    if (status == STATUS_OK)
        status = await_free_core(openocd, err);
    if (status == STATUS_OK)
        status = ask_number(openocd, "catch poll text; string match {*polling: off*} $text",
                            &answer, err);
    openocd->polls = !answer;
    return status;
}

enum status openocd_open_over(struct byte_link *bytes, bool mutes_log,
                              const struct link_settings *settings, struct link **link,
                              struct error *err)
{
    struct openocd_link *openocd = calloc(1, sizeof *openocd);
    if (!openocd) {
        byte_link_close(bytes);
        return error_no_memory(err);
    }
    openocd->bytes = bytes;
    openocd->mutes_log = mutes_log;
    openocd->link = (struct link){.settings = *settings, .shared = true};
    const struct cpu_debug *debug = cpu_debug_of(settings->cpu);
    const struct driver *driver = &drivers[debug->unit];
    openocd->link.operations = &driver->operations;
    openocd->link.reads_while_running = debug->reads_while_running;
    snprintf(openocd->link.name, sizeof openocd->link.name, "OpenOCD at %s", bytes->name);

    enum status status = set_up(openocd, err);
    if (status == STATUS_OK && driver->set_up)
        status = driver->set_up(openocd, err);
    if (status == STATUS_OK)
        *link = &openocd->link;
    else
        close_link(&openocd->link);
    return status;
}

enum status openocd_open(const char *address, const struct link_settings *settings,
                         struct link **link, struct error *err)
{
    enum status status = STATUS_END;
    for (int mutes_log = 0; status == STATUS_END && mutes_log <= 1; mutes_log++) {
        struct byte_link *bytes;
        status = tcp_open(address, &bytes, err);
        if (status == STATUS_OK)
            status = openocd_open_over(bytes, mutes_log, settings, link, err);
    }
    return status;
}

static const struct option options[] = {
    {"openocd", OPTION_TEXT, "HOST:PORT",
     "Use OpenOCD's Tcl port, usually :6666. Your own GDB can stay connected."},
    {0},
};

static enum status open_link(const struct arguments *arguments,
                             const struct link_settings *settings, struct link **link,
                             struct error *err)
{
    return openocd_open(arguments_text(arguments, "openocd", ""), settings, link, err);
}

const struct link_kind link_openocd = {.options = options, .open_debugger = open_link};
