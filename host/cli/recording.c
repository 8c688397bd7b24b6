#include "cli/recording.h"

#include "capture/samplers/sampler.h"
#include "capture/samplers/swo.h"
#include "capture/stream.h"
#include "os/signals.h"

#include <string.h>

#define DEFAULT_MAX_STOPPED 10.0

static const char *method_name(size_t index)
{
    if (index == 0)
        return "auto";
    return sampler_at(index - 1) ? sampler_at(index - 1)->name : NULL;
}

static const struct option *options_of_wire(size_t index)
{
    for (size_t i = 0; link_kind_at(i); i++) {
        if (link_kind_at(i)->open_wire && index-- == 0)
            return link_kind_at(i)->options;
    }
    return NULL;
}

const struct option recording_options[] = {
    {"", .lists = options_of_wire},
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

static struct sampling_settings sampling_of(const struct arguments *arguments, unsigned baud)
{
    size_t method = arguments_choice(arguments, "method", 0);
    const char *implied = arguments_has(arguments, "swo") ? sampler_swo.name : NULL;
    return (struct sampling_settings){
        .method = method ? method_name(method) : implied,
        .stacks = arguments_has(arguments, "stacks"),
        .rate = arguments_real(arguments, "rate", 0),
        .max_stopped = arguments_real(arguments, "max-stopped", DEFAULT_MAX_STOPPED) / 100,
        .swo = arguments_text(arguments, "swo", NULL),
        .baud = baud,
        .cpu_hz = arguments_integer(arguments, "cpu-hz", 0),
    };
}

static void log_to_sink(void *context, const uint8_t *data, size_t size)
{
    sink_log(context, data, size);
}

static enum status record_by_debugger(struct capture *capture, const struct arguments *arguments,
                                      const struct link_kind *kind, struct error *err)
{
    struct link_settings settings = connecting_settings(arguments, capture->image);
    settings.log = log_to_sink;
    settings.log_context = &capture->sink;
    struct target target = {0};
    struct error doubt = {""};
    signals_block_suspend();
    enum status status = connecting_open(arguments, kind, &settings, capture->image, &target, err);
    /* Connecting may have stopped the core, and the check is long enough for a watchdog to bite. */
    if (status == STATUS_OK && target.link->reads_while_running)
        status = target_release(&target, err);
    if (status == STATUS_OK)
        status = connecting_check_firmware(arguments, &target, &doubt, err);
    if (status == STATUS_OK && doubt.text[0])
        status = sink_warn(&capture->sink, err, "firmware-mismatch", "%s", doubt.text);
    struct sampling_settings sampling = sampling_of(arguments, settings.baud);
    if (status == STATUS_OK)
        status = sampling_run(capture, &target, &sampling, err);
    status = target_close(&target, status, err);
    signals_allow_suspend();
    return status;
}

static enum status record_by_wire(struct capture *capture, const struct arguments *arguments,
                                  const struct link_kind *kind, struct error *err)
{
    struct sampling_settings sampling =
        sampling_of(arguments, connecting_settings(arguments, capture->image).baud);
    bool swo = sampling.method && strcmp(sampling.method, sampler_swo.name) == 0;
    if (sampling.method && !swo && strcmp(sampling.method, "stream") != 0) {
        error_write(err, "--method %s needs a debugger", sampling.method);
        connecting_append_links(err, false);
        return STATUS_USAGE;
    }
    struct byte_link *link = NULL;
    enum status status = kind->open_wire(arguments, sampling.baud, &link, err);
    if (status == STATUS_OK)
        status = swo ? swo_capture(capture, link, err) : stream_capture_link(capture, link, err);
    byte_link_close(link);
    return status;
}

static enum status check_options(const struct arguments *arguments, const struct link_kind *kind,
                                 struct error *err)
{
    static const char *const need_debugger[] = {"core",        "leave", "stacks", "rate",
                                                "max-stopped", "swo",   "cpu-hz"};
    for (size_t i = 0; kind->open_wire && i < ARRAY_COUNT(need_debugger); i++) {
        if (arguments_has(arguments, need_debugger[i]))
            return error_usage(err,
                               "--%s needs a debugger; on a plain wire, the firmware's own "
                               "settings decide what is sampled",
                               need_debugger[i]);
    }
    if (arguments_real(arguments, "max-stopped", 0) > 100)
        return error_usage(err, "--max-stopped is a percentage, at most 100");
    return STATUS_OK;
}

enum status recording_run(struct capture *capture, const struct arguments *arguments,
                          struct error *err)
{
    const struct link_kind *kind = NULL;
    enum status status = connecting_choose_link(arguments, true, &kind, err);
    if (status == STATUS_OK)
        status = check_options(arguments, kind, err);
    if (status != STATUS_OK)
        return status;
    return kind->open_debugger ? record_by_debugger(capture, arguments, kind, err)
                               : record_by_wire(capture, arguments, kind, err);
}
