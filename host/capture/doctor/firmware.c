#include "base/text.h"
#include "capture/doctor/doctor.h"
#include "capture/tables.h"
#include "event/identity.h"
#include "image/image.h"
#include "target/identity.h"
#include "target/rtos/rtos.h"

#include "fwprof_wire.h"

/* The first byte of the runtime's fwprof_sampler. */
enum {
    RUNTIME_IDLE,
    RUNTIME_RUNNING,
    RUNTIME_STOPPED,
};

static void check_kernel(struct checklist *list, struct image *image)
{
    struct rtos rtos;
    struct error err;
    struct image_symbol hook;
    if (rtos_find(&rtos, image, 0, &err) != STATUS_OK)
        list->failed = true;
    else if (rtos.kernel && !rtos.current)
        checklist_add(list, "kernel", false,
                      "%s, with no debug information on its tasks; compile %s with -g, and not -g1",
                      rtos.kernel->name, rtos.kernel->source);
    else if (rtos.kernel)
        checklist_add(list, "kernel", true, "%s, whose tasks can be told apart", rtos.kernel->name);
    else
        checklist_add(list, "kernel", true, "%s",
                      image_find_symbol(image, "fwprof_current_task", &hook)
                          ? "tasks are told by fwprof_task_switch"
                          : "none that fwprof knows");
}

void doctor_check_elf(struct checklist *list, struct image *image)
{
    const struct image_info *info = image_info(image);
    size_t count = 0;
    for (struct image_symbol function; image_function_nth(image, count, &function);)
        count++;
    if (count == 0)
        checklist_add(list, "debug-info", false,
                      "the ELF names no functions; use the one from before `strip`");
    else if (info->debug_problem)
        checklist_add(list, "debug-info", false, "%s", info->debug_problem);
    else
        checklist_add(
            list, "debug-info", info->has_dwarf, "%s functions, %s", text_count(count).text,
            info->has_dwarf ? "with source lines" : "but no source lines; compile with -g");
    check_kernel(list, image);
}

bool doctor_check_identity(struct checklist *list, struct target *target, bool force)
{
    enum identity_verdict verdict;
    struct error why;
    enum status status = identity_check(target, &verdict, &why);
    if (status == STATUS_OK && verdict == IDENTITY_SAME) {
        checklist_add(list, "identity", true, "the target has the ELF's %s%s",
                      image_info(target->image)->build_id_loaded ? "build ID" : "code",
                      target->chip.misreads ? ", as far as it could be read while awake" : "");
        return true;
    }
    if (status == STATUS_OK && verdict == IDENTITY_UNKNOWN && target->chip.misreads &&
        chip_can_keep_readable(target)) {
        checklist_add(list, "identity", true,
                      "not checked, since the core was never awake; `record` will halt it for a "
                      "moment, to start the clocks that keep it readable");
        return true;
    }
    if (status == STATUS_OK)
        status = identity_excuse(IDENTITY_OF_TARGET, force, &why);
    checklist_add(list, "identity", false, "%s", why.text);
    return status == STATUS_OK;
}

/* Gives the structure's size, or 0 where the runtime has no debug information. */
static uint64_t find_member(struct image *image, const char *tag, struct image_member *member)
{
    uint64_t size = 0;
    struct error ignored;
    return image_find_members(image, tag, member, 1, &size, &ignored) == STATUS_OK ? size : 0;
}

/* Gives 0 for what cannot be read. */
static uint64_t read_member(struct target *target, uint64_t address,
                            const struct image_member *member)
{
    uint64_t value = 0;
    struct error ignored;
    bool known = address && member->size > 0 && member->size <= sizeof value &&
                 tables_read_integer(target, address + member->offset, (size_t)member->size, &value,
                                     &ignored) == STATUS_OK;
    return known ? value : 0;
}

static const char *way_out(const struct image *image)
{
    struct image_symbol symbol;
    if (image_find_symbol(image, FWPROF_WIRE_RTT_SYMBOL, &symbol))
        return "it has the RTT transport";
    if (image_find_symbol(image, "fwprof_pull", &symbol))
        return "its stream is for --serial or --tcp";
    if (image_find_symbol(image, "fwprof_semihosting", &symbol))
        return "its stream goes to a file, for `fwprof import`";
    return "it keeps its data in RAM, for `fwprof fetch`";
}

double doctor_check_runtime(struct checklist *list, struct image *image, struct target *target)
{
    struct image_symbol sampler;
    if (!image_find_symbol(image, RUNTIME_SAMPLER_SYMBOL, &sampler)) {
        checklist_add(list, "runtime", true, "not linked in; a debugger needs none");
        return 0;
    }
    if (!target) {
        checklist_add(list, "runtime", true, "linked in; %s", way_out(image));
        return 0;
    }
    struct image_member config = {"config"};
    struct image_member rate_hz = {"rate_hz"};
    uint64_t size = find_member(image, "fwprof_sampler_state", &config);
    if (size == 0)
        size = find_member(image, RUNTIME_SAMPLER_SYMBOL, &config); /* Its tag in release 0.1. */
    find_member(image, "fwprof_config", &rate_hz);
    /* A runtime for several cores has one for each. */
    if (size * target->link_core < sampler.size)
        sampler.address += size * target->link_core;

    uint64_t state;
    struct error text;
    if (tables_read_integer(target, sampler.address, 1, &state, &text) != STATUS_OK) {
        checklist_add(list, "runtime", false, "%s", text.text);
        return 0;
    }
    if (state == RUNTIME_IDLE && target->chip.misreads) {
        checklist_add(list, "runtime", true, "linked in, in a state that sleep hides; %s",
                      way_out(image));
        return 0;
    }
    if (state != RUNTIME_RUNNING && state != RUNTIME_STOPPED) {
        checklist_add(list, "runtime", false,
                      "linked in, but not started; call fwprof_start, and print "
                      "fwprof_status_text of its result");
        return 0;
    }
    uint64_t rate = read_member(target, read_member(target, sampler.address, &config), &rate_hz);
    error_write(&text, state == RUNTIME_RUNNING ? "running" : "stopped by fwprof_stop");
    if (rate)
        error_append(&text, ", set to %s Hz", text_count(rate).text);
    checklist_add(list, "runtime", true, "%s; %s", text.text, way_out(image));
    return (double)rate;
}
