#include "cli/link_options.h"

#include "base/text.h"
#include "capture/samplers/sampler.h"
#include "capture/samplers/swo.h"
#include "capture/stream.h"
#include "cli/console.h"
#include "image/image.h"
#include "link/bytes/serial.h"
#include "link/bytes/tcp.h"
#include "os/signals.h"
#include "target/identity.h"

#include <limits.h>
#include <string.h>

#define DEFAULT_MAX_STOPPED 10.0

enum leaving {
    LEAVE_AS_FOUND,
    LEAVE_RUNNING,
    LEAVE_HALTED,
};

static const char *leaving_name(size_t index)
{
    static const char *const names[] = {"as-found", "running", "halted"};
    return index < ARRAY_COUNT(names) ? names[index] : NULL;
}

static const char *method_name(size_t index)
{
    if (index == 0)
        return "auto";
    return sampler_at(index - 1) ? sampler_at(index - 1)->name : NULL;
}

const struct option debugger_options[] = {
    {"gdb", OPTION_TEXT, "HOST:PORT|DEVICE",
     "Use a GDB server: QEMU, OpenOCD, J-Link, pyOCD, or a Black Magic Probe's serial port."},
    {"monitor", OPTION_TEXT, "COMMAND", "With --gdb, send this monitor command first.",
     .repeats = true},
    {"attach", OPTION_COUNT, "ID", "With --gdb, attach to the server's target with this number."},
    {"openocd", OPTION_TEXT, "HOST:PORT",
     "Use OpenOCD's Tcl port, usually :6666. Your own GDB can stay connected."},
    {"dap", OPTION_TEXT, "usb[:SERIAL]|HOST:PORT",
     "Use a CMSIS-DAP probe directly, with no server."},
    {"ap", OPTION_INTEGER, "N", "With --dap, the access port that leads to the core."},
    {"speed", OPTION_COUNT, "HZ", "With --dap, the debug clock. The default is 4000000."},
    {"core", OPTION_INTEGER, "N", "Of several cores, the one to use, counted from 0."},
    {"baud", OPTION_COUNT, "N", "The speed of a serial port, or of SWO. The default is 115200."},
    {"leave", OPTION_CHOICE, "STATE",
     "How to leave the core. Most GDB servers cannot tell that it was halted before.",
     .choices = leaving_name},
    {0},
};

const struct option recording_options[] = {
    {"serial", OPTION_PATH, "DEVICE", "Read the runtime's stream, or SWO, from a serial port."},
    {"tcp", OPTION_TEXT, "HOST:PORT", "Read the runtime's stream, or SWO, by TCP."},
    {"method", OPTION_CHOICE, "METHOD",
     "How to sample. The default takes the least intrusive way that works, and names it.",
     .choices = method_name},
    {"stacks", OPTION_FLAG, NULL, "Take call stacks, with their task and interrupt, by halting."},
    {"rate", OPTION_AMOUNT, "HZ", "Have a debugger take at most this many samples a second."},
    {"max-stopped", OPTION_AMOUNT, "PERCENT",
     "Halt the core for at most this share of the time. The default is 10; 100 lifts the cap."},
    {"swo", OPTION_TEXT, "HOST:PORT|DEVICE", "Beside a debugger, where the SWO bytes come from."},
    {"cpu-hz", OPTION_COUNT, "HZ",
     "The core's clock. With it, fwprof sets the SWO pin's baud rate, and --rate applies to SWO."},
    {0},
};

static const char *const byte_links[] = {"serial", "tcp"};

static const struct {
    const char *option;
    const char *link; /* Null for any debugger. */
    uint64_t most;    /* 0 for an option that is no integer. */
} dependents[] = {
    {"monitor", "gdb", 0},     {"attach", "gdb", INT_MAX}, {"ap", "dap", UINT8_MAX},
    {"speed", "dap", INT_MAX}, {"core", NULL, UINT8_MAX},  {"leave", NULL, 0},
    {"stacks", NULL, 0},       {"rate", NULL, 0},          {"max-stopped", NULL, 0},
    {"swo", NULL, 0},          {"cpu-hz", NULL, 0},
};

static enum status check_dependents(const struct arguments *arguments, const struct link_kind *kind,
                                    struct error *err)
{
    for (size_t i = 0; i < ARRAY_COUNT(dependents); i++) {
        const char *option = dependents[i].option;
        const char *link = dependents[i].link;
        if (!arguments_has(arguments, option))
            continue;
        if (link && !arguments_has(arguments, link))
            return error_usage(err, "--%s works only with --%s", option, link);
        if (!kind)
            return error_usage(err,
                               "--%s needs a debugger; on a plain wire, the firmware's own "
                               "settings decide what is sampled",
                               option);
        if (dependents[i].most && arguments_integer(arguments, option, 0) > dependents[i].most)
            return error_usage(err, "--%s is at most %s", option,
                               text_count(dependents[i].most).text);
    }
    if (arguments_integer(arguments, "baud", 0) > INT_MAX)
        return error_usage(err, "--baud is at most %s", text_count(INT_MAX).text);
    if (arguments_real(arguments, "max-stopped", 0) > 100)
        return error_usage(err, "--max-stopped is a percentage, at most 100");
    if (arguments_nth(arguments, "monitor", LINK_MAX_MONITOR_COMMANDS))
        return error_usage(err, "give --monitor at most %d times", LINK_MAX_MONITOR_COMMANDS);
    return STATUS_OK;
}

/* `*kind` is null for a link that only moves bytes. */
static enum status choose_link(const struct arguments *arguments, bool takes_bytes,
                               const struct link_kind **kind, struct error *err)
{
    size_t given = 0;
    *kind = NULL;
    for (size_t i = 0; link_kind_at(i); i++) {
        if (arguments_has(arguments, link_kind_at(i)->option)) {
            *kind = link_kind_at(i);
            given++;
        }
    }
    for (size_t i = 0; i < ARRAY_COUNT(byte_links); i++)
        given += arguments_has(arguments, byte_links[i]);
    if (given != 1)
        return error_usage(err, "name %s link to the target: --gdb, --openocd%s",
                           given ? "only one" : "a",
                           takes_bytes ? ", --dap, --serial or --tcp" : " or --dap");
    return check_dependents(arguments, *kind, err);
}

static unsigned baud_of(const struct arguments *arguments)
{
    return (unsigned)arguments_integer(arguments, "baud", BYTE_LINK_DEFAULT_BAUD);
}

static struct link_settings settings_of(const struct arguments *arguments,
                                        const struct link_kind *kind, const struct image *image)
{
    struct link_settings settings = {
        .address = arguments_text(arguments, kind->option, NULL),
        .cpu = image_info(image)->cpu,
        .big_endian = image_info(image)->big_endian,
        .core = (unsigned)arguments_integer(arguments, "core", 0),
        .core_given = arguments_has(arguments, "core"),
        .attach = (unsigned)arguments_integer(arguments, "attach", 0),
        .baud = baud_of(arguments),
        .ap = (unsigned)arguments_integer(arguments, "ap", 0),
        .ap_given = arguments_has(arguments, "ap"),
        .speed_hz = (uint32_t)arguments_integer(arguments, "speed", 0),
    };
    for (const char *command;
         (command = arguments_nth(arguments, "monitor", settings.monitor_count));)
        settings.monitor[settings.monitor_count++] = command;
    return settings;
}

/* Where the user chose to go on, `doubt` gets the reason to warn; otherwise it is left empty. */
static enum status check_firmware(const struct arguments *arguments, struct target *target,
                                  struct error *doubt, struct error *err)
{
    enum identity_verdict verdict;
    enum status status = identity_check(target, &verdict, err);
    if (status != STATUS_OK || verdict == IDENTITY_SAME)
        return status;
    if (!arguments_has(arguments, "force")) {
        error_append(err, "; flash it, or pass --force");
        return STATUS_FAILED;
    }
    error_write(doubt, "%s, so names may be wrong", err->text);
    return STATUS_OK;
}

static enum status open_target(const struct arguments *arguments, const struct link_kind *kind,
                               const struct link_settings *settings, struct image *image,
                               struct target *target, struct error *err)
{
    struct link *link;
    enum status status = kind->open(settings, &link, err);
    if (status == STATUS_OK)
        status = target_open(target, link, image, err);
    if (status != STATUS_OK)
        return status;
    size_t leaving = arguments_choice(arguments, "leave", LEAVE_AS_FOUND);
    if (leaving != LEAVE_AS_FOUND)
        target->leave_stopped = leaving == LEAVE_HALTED;
    return STATUS_OK;
}

static void log_to_console(void *context, const uint8_t *data, size_t size)
{
    (void)context;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && data[end] != '\n' && data[end] != '\r')
            end++;
        if (end > start)
            console_note("%.*s", (int)(end - start), (const char *)data + start);
    }
}

enum status link_options_open_target(const struct arguments *arguments, struct image *image,
                                     struct target *target, struct error *err)
{
    *target = (struct target){0};
    const struct link_kind *kind;
    enum status status = choose_link(arguments, false, &kind, err);
    if (status != STATUS_OK)
        return status;
    if (!kind)
        return error_usage(err, "this command needs a debugger");
    struct link_settings settings = settings_of(arguments, kind, image);
    settings.log = log_to_console;
    struct error doubt = {""};
    status = open_target(arguments, kind, &settings, image, target, err);
    if (status == STATUS_OK)
        status = check_firmware(arguments, target, &doubt, err);
    if (doubt.text[0])
        console_warning("%s", doubt.text);
    return status == STATUS_OK ? status : target_close(target, status, err);
}

static struct sampling_settings sampling_of(const struct arguments *arguments)
{
    size_t method = arguments_choice(arguments, "method", 0);
    const char *implied = arguments_has(arguments, "swo") ? sampler_swo.name : NULL;
    return (struct sampling_settings){
        .method = method ? method_name(method) : implied,
        .stacks = arguments_has(arguments, "stacks"),
        .rate = arguments_real(arguments, "rate", 0),
        .max_stopped = arguments_real(arguments, "max-stopped", DEFAULT_MAX_STOPPED) / 100,
        .swo = arguments_text(arguments, "swo", NULL),
        .baud = baud_of(arguments),
        .cpu_hz = arguments_integer(arguments, "cpu-hz", 0),
    };
}

static void log_to_capture(void *context, const uint8_t *data, size_t size)
{
    capture_log(context, data, size);
}

static enum status record_by_debugger(struct capture *capture, const struct arguments *arguments,
                                      const struct link_kind *kind, struct error *err)
{
    struct link_settings settings = settings_of(arguments, kind, capture->image);
    settings.log = log_to_capture;
    settings.log_context = capture;
    struct target target = {0};
    struct error doubt = {""};
    signals_block_suspend();
    enum status status = open_target(arguments, kind, &settings, capture->image, &target, err);
    /* Connecting may have stopped the core, and the check is long enough for a watchdog to bite. */
    if (status == STATUS_OK && target.link->reads_while_running)
        status = target_release(&target, err);
    if (status == STATUS_OK)
        status = check_firmware(arguments, &target, &doubt, err);
    if (status == STATUS_OK && doubt.text[0])
        status = profile_warn(capture->profile, err, "firmware-mismatch", "%s", doubt.text);
    struct sampling_settings sampling = sampling_of(arguments);
    if (status == STATUS_OK)
        status = sampling_run(capture, &target, &sampling, err);
    status = target_close(&target, status, err);
    signals_allow_suspend();
    return status;
}

static enum status record_bytes(struct capture *capture, const struct arguments *arguments,
                                struct error *err)
{
    struct sampling_settings sampling = sampling_of(arguments);
    bool swo = sampling.method && strcmp(sampling.method, sampler_swo.name) == 0;
    if (sampling.method && !swo && strcmp(sampling.method, "stream") != 0)
        return error_usage(err, "--method %s needs a debugger: --gdb, --openocd or --dap",
                           sampling.method);
    const char *device = arguments_text(arguments, "serial", NULL);
    struct byte_link *link = NULL;
    enum status status = device ? serial_open(device, sampling.baud, &link, err)
                                : tcp_open(arguments_text(arguments, "tcp", NULL), &link, err);
    if (status == STATUS_OK)
        status = swo ? swo_capture(capture, link, err) : stream_capture_link(capture, link, err);
    byte_link_close(link);
    return status;
}

enum status link_options_record(struct capture *capture, const struct arguments *arguments,
                                struct error *err)
{
    const struct link_kind *kind;
    enum status status = choose_link(arguments, true, &kind, err);
    if (status != STATUS_OK)
        return status;
    return kind ? record_by_debugger(capture, arguments, kind, err)
                : record_bytes(capture, arguments, err);
}
