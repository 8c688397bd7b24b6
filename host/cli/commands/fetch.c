#include "capture/tables.h"
#include "cli/capturing.h"
#include "cli/connecting.h"

static enum status fetch_from(struct target *target, const struct table_keeper *keeper,
                              struct capture *capture, const struct arguments *arguments,
                              struct error *err)
{
    bool clear = arguments_has(arguments, "clear");
    enum status status = STATUS_OK;
    if (!arguments_has(arguments, "no-halt"))
        status = target_hold(target, err);
    else if (!target->link->reads_while_running)
        return error_set(err, "%s cannot read a running target; leave out --no-halt",
                         target->link->name);
    if (status == STATUS_OK)
        status = capture_begin(capture, keeper->method, target->link->name, err);
    if (status == STATUS_OK)
        status = keeper->fetch(target, &capture->sink, err);
    if (status != STATUS_OK || !clear)
        return status;

    /* The core stays held until the file is safe, so that no call falls between the two. */
    status = capture_finish(capture, err);
    if (status != STATUS_OK) {
        error_append(err, "; the target's tables were not cleared");
        return status;
    }
    return keeper->clear(target, err);
}

static enum status fetch(struct capture *capture, const struct arguments *arguments,
                         struct error *err)
{
    const struct table_keeper *keeper;
    struct target target;
    capture->settings.whole_or_nothing = true;
    enum status status = table_keeper_find(capture->image, &keeper, err);
    if (status == STATUS_OK)
        status = connecting_open_checked(arguments, capture->image, &target, err);
    if (status != STATUS_OK)
        return status;
    return target_close(&target, fetch_from(&target, keeper, capture, arguments, err), err);
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    return capturing_run(arguments, fetch, err);
}

static const struct option options[] = {
    {"clear", OPTION_FLAG, NULL, "Clear the tables, once the file is safely written.", .letter = 0},
    {"no-halt", OPTION_FLAG, NULL,
     "Read while the core runs. Counts are then of slightly different moments, and with --clear, "
     "what happens between the two is lost.",
     .letter = 0},
    {0},
};

static const struct example examples[] = {
    {"Fetch through OpenOCD, and start the next profile.",
     "fwprof fetch app.elf --openocd 6666 --clear"},
    {"Fetch through a GDB server.", "fwprof fetch app.elf --gdb 3333 -o boot.fwprof"},
    {0},
};

const struct command command_fetch = {
    .name = "fetch",
    .summary = "read the call tables, histogram or flight recorder in a target's RAM",
    .usage = "ELF LINK [OPTIONS]",
    .description = "Stops the core, reads the tables or the flight recorder that the runtime or "
                   "the eCos profiling "
                   "package keeps, and leaves the core as it was found.",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options, debugger_options, output_options, firmware_options},
    .examples = examples,
    .run = run,
};
