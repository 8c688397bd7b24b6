#include "cli/capturing.h"
#include "cli/recording.h"

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    return capturing_run(arguments, recording_run, err);
}

static const struct example examples[] = {
    {"Profile a running board for ten seconds, through OpenOCD.",
     "fwprof record app.elf --openocd :6666 --duration 10"},
    {"Take call stacks through a GDB server, until Ctrl-C.",
     "fwprof record app.elf --gdb :2331 --stacks"},
    {"Use a Black Magic Probe.",
     "fwprof record app.elf --gdb /dev/ttyACM0 --monitor swdp_scan --attach 1"},
    {"Read the runtime's stream from a UART.",
     "fwprof record app.elf --serial /dev/ttyUSB0 --baud 921600"},
    {0},
};

const struct command command_record = {
    .name = "record",
    .summary = "profile a live target, through a debugger or a wire",
    .usage = "ELF LINK [OPTION...]",
    .description =
        "LINK is a debugger (--openocd-config, --openocd, --gdb or --dap), which profiles any "
        "firmware as it is, or "
        "a wire (--serial or --tcp), which carries the runtime's stream or SWO.\n"
        "The capture lasts until --duration, --samples, Ctrl-C or the firmware's exit. A "
        "breakpoint ends it too, and the core stays there. Otherwise the core is left as it was "
        "found, running or halted.",
    .min_operands = 1,
    .max_operands = 1,
    .options = {debugger_options, recording_options, limit_options, firmware_options,
                output_options},
    .examples = examples,
    .run = run,
};
