#include "base/text.h"
#include "base/vector.h"
#include "capture/emulated.h"
#include "cli/capturing.h"
#include "cli/progress.h"
#include "view/function_search.h"

#include <string.h>

static const struct option run_options[] = {
    {"machine", OPTION_TEXT, "NAME",
     "The board to emulate: one that tools/build-firmware builds for, or any of QEMU's machines."},
    {"exact", OPTION_FLAG, NULL,
     "Count every instruction, with its call stack, and every call. The firmware needs no "
     "runtime."},
    {"flat", OPTION_FLAG, NULL, "With --exact, leave out stacks and calls, for speed and size."},
    {"trace", OPTION_FLAG, NULL,
     "With --exact, also record when each function, interrupt and task ran, for `fwprof latency`."},
    {"duration", OPTION_AMOUNT, "SECONDS", "Stop after this long on the firmware's clock."},
    {"until", OPTION_TEXT, "FUNCTION[:N]",
     "Stop as FUNCTION is entered for the Nth time, or the first: a fixed amount of work, for "
     "`fwprof diff`."},
    {"timeout", OPTION_AMOUNT, "SECONDS",
     "Fail if the run is not over after this long on this computer's clock."},
    {"save-stream", OPTION_PATH, "FILE",
     "Also keep the bytes that the runtime sent, which `fwprof import` reads."},
    {"qemu", OPTION_PATH, "PROGRAM", "Run this QEMU, instead of the one that the ELF calls for."},
    {0},
};

static void show_errors(void *context, const uint8_t *data, size_t size)
{
    progress_end(context);
    fwrite(data, 1, size, stderr);
}

struct until_search {
    struct buffer name;
    uint64_t entries;
    VECTOR(struct image_symbol) clones;
    struct image_level found;
};

static enum status parse_until(const char *argument, struct until_search *search, struct error *err)
{
    const char *colon = strrchr(argument, ':');
    bool has_count = colon && strchr("-0123456789", colon[1]);
    search->entries = 1;
    if (has_count && (!text_to_uint(colon + 1, &search->entries) || search->entries == 0))
        return error_usage(err, "in --until %s, '%s' is no count from 1 up", argument, colon + 1);
    buffer_append(&search->name, argument,
                  has_count ? (size_t)(colon - argument) : strlen(argument));
    return buffer_status(&search->name, err);
}

static enum status search_functions(struct image *image, bool exactly, struct until_search *search,
                                    struct error *err)
{
    const char *name = buffer_text(&search->name);
    struct image_symbol alias;
    bool has_alias = exactly && image_find_symbol(image, name, &alias);
    struct image_symbol function;
    for (size_t i = 0; image_function_nth(image, i, &function); i++) {
        struct image_place place;
        enum status status = image_resolve(image, function.address, &place, err);
        if (status != STATUS_OK)
            return status;
        /* These are the later parts of a call that has been counted already. */
        if (place.depth == 0 || strstr(function.name, ".cold") || strstr(function.name, ".part."))
            continue;
        const struct image_level *level = &place.levels[place.depth - 1];
        if (!(has_alias && alias.address == function.address) &&
            !function_search_matches(name, level->name, level->declared_file, exactly))
            continue;
        if (search->clones.count && (level->name != search->found.name ||
                                     level->declared_file != search->found.declared_file))
            return error_set(
                err,
                "--until %s names both %s in %s and %s in %s; give the whole name, or FILE:NAME",
                name, search->found.name,
                search->found.declared_file ? search->found.declared_file : "?", level->name,
                level->declared_file ? level->declared_file : "?");
        search->found = *level;
        if (!vector_push(&search->clones, function))
            return error_no_memory(err);
    }
    return STATUS_OK;
}

static enum status find_until(struct image *image, const char *argument,
                              struct until_search *search, struct error *err)
{
    enum status status = parse_until(argument, search, err);
    if (status == STATUS_OK)
        status = search_functions(image, true, search, err);
    if (status == STATUS_OK && search->clones.count == 0)
        status = search_functions(image, false, search, err);
    if (status == STATUS_OK && search->clones.count == 0)
        return error_set(
            err, "%s has no function named '%s' for --until; if it was inlined, mark it noinline",
            image_info(image)->path, buffer_text(&search->name));
    return status;
}

static enum status capture_from_qemu(struct capture *capture, const struct arguments *arguments,
                                     struct error *err)
{
    const char *until = arguments_text(arguments, "until", NULL);
    struct until_search search = {0};
    enum status status = until ? find_until(capture->image, until, &search, err) : STATUS_OK;
    struct emulated_settings settings = {
        .qemu = {.machine = arguments_text(arguments, "machine", NULL),
                 .program = arguments_text(arguments, "qemu", NULL),
                 .arguments = arguments->passed_on.items,
                 .argument_count = arguments->passed_on.count,
                 .until = {search.found.name, search.clones.items, search.clones.count,
                           search.entries}},
        .exact = arguments_has(arguments, "exact"),
        .flat = arguments_has(arguments, "flat"),
        .trace = arguments_has(arguments, "trace"),
        .duration = capture->settings.duration,
        .timeout = arguments_real(arguments, "timeout", 0),
        .stream_path = arguments_text(arguments, "save-stream", NULL),
        .errors = show_errors,
    };
    capture->settings.duration = 0;
    if (status == STATUS_OK)
        status = emulated_capture(capture, &settings, err);
    buffer_free(&search.name);
    vector_free(&search.clones);
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    if (!arguments_has(arguments, "machine"))
        return error_usage(err, "name the board to emulate, as in --machine mps2-an385");
    if (arguments_has(arguments, "trace") &&
        (!arguments_has(arguments, "exact") || arguments_has(arguments, "flat")))
        return error_usage(err, "--trace goes with --exact, and not with --flat; the runtime's own "
                                "events need no option");
    if (arguments_has(arguments, "trace") && arguments_has(arguments, "no-times"))
        return error_usage(err, "choose either --trace or --no-times");
    if (arguments_has(arguments, "flat") && !arguments_has(arguments, "exact"))
        return error_usage(err, "--flat goes with --exact");
    return capturing_run(arguments, capture_from_qemu, err);
}

const struct command command_run = {
    .name = "run",
    .summary = "profile firmware under QEMU",
    .usage = "ELF --machine NAME [OPTION...] [-- QEMU-ARGUMENTS]",
    .description =
        "Runs the firmware under QEMU until it exits, or until --until, --duration or Ctrl-C, and "
        "records the stream that its runtime sends by semihosting, by RTT or on the console UART. "
        "With --exact it "
        "counts every instruction instead, of any firmware, and the counts repeat from run to "
        "run.\n"
        "The firmware's own output is passed on. Firmware that fails or hangs gives exit status 1, "
        "and its profile up to then is kept.\n"
        "An instruction takes 32 ns unless the QEMU arguments have an -icount of their own. QEMU "
        "models no caches and no wait states.",
    .min_operands = 1,
    .max_operands = 1,
    .passes_on = true,
    .options = {run_options, output_options, firmware_options},
    .examples =
        (const struct example[]){
            {"Sample firmware that has the runtime.", "fwprof run app.elf --machine mps2-an385"},
            {"Count the instructions of the first two seconds of any firmware.",
             "fwprof run app.elf --machine mps2-an385 --exact --duration 2"},
            {"Count 100 rounds of firmware that never exits, for a CI gate.",
             "fwprof run app.elf --machine mps2-an385 --exact --until control_step:101"},
            {"Pass arguments on to QEMU.",
             "fwprof run app.elf --machine virt --exact -- -cpu cortex-a15"},
            {0},
        },
    .run = run,
};
