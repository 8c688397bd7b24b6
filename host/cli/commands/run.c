#include "capture/emulated.h"
#include "cli/capturing.h"
#include "cli/progress.h"

static const struct option run_options[] = {
    {"machine", OPTION_TEXT, "NAME",
     "The board to emulate: one that tools/build-firmware builds for, or any of QEMU's machines."},
    {"exact", OPTION_FLAG, NULL,
     "Count every instruction, with its call stack, and every call. The firmware needs no "
     "runtime."},
    {"flat", OPTION_FLAG, NULL, "With --exact, leave out stacks and calls, for speed and size."},
    {"duration", OPTION_AMOUNT, "SECONDS", "Stop after this long on the firmware's clock."},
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

static enum status capture_from_qemu(struct capture *capture, const struct arguments *arguments,
                                     struct error *err)
{
    struct emulated_settings settings = {
        .qemu = {.machine = arguments_text(arguments, "machine", NULL),
                 .program = arguments_text(arguments, "qemu", NULL),
                 .arguments = arguments->passed_on.items,
                 .argument_count = arguments->passed_on.count},
        .exact = arguments_has(arguments, "exact"),
        .flat = arguments_has(arguments, "flat"),
        .duration = capture->settings.duration,
        .timeout = arguments_real(arguments, "timeout", 0),
        .stream_path = arguments_text(arguments, "save-stream", NULL),
        .errors = show_errors,
    };
    capture->settings.duration = 0;
    return emulated_capture(capture, &settings, err);
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    if (!arguments_has(arguments, "machine"))
        return error_usage(err, "name the board to emulate, as in --machine mps2-an385");
    if (arguments_has(arguments, "flat") && !arguments_has(arguments, "exact"))
        return error_usage(err, "--flat goes with --exact");
    return capturing_run(arguments, capture_from_qemu, err);
}

const struct command command_run = {
    .name = "run",
    .summary = "profile firmware under QEMU",
    .usage = "ELF --machine NAME [OPTION...] [-- QEMU-ARGUMENTS]",
    .description =
        "Runs the firmware under QEMU until it exits, until --duration or until Ctrl-C, and "
        "records "
        "the stream that its runtime sends by semihosting or on the console UART. With --exact it "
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
            {"Pass arguments on to QEMU.",
             "fwprof run app.elf --machine virt --exact -- -cpu cortex-a15"},
            {0},
        },
    .run = run,
};
