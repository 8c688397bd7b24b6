#include "cli/recording.h"

#include "capture/samplers/sampler.h"
#include "capture/samplers/swo.h"
#include "capture/stream.h"
#include "cli/capturing.h"
#include "event/cores.h"
#include "image/image.h"
#include "os/signals.h"

#include <string.h>

#define DEFAULT_MAX_STOPPED 10.0

enum {
    MOST_CORES = UINT8_MAX + 1
};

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
    {"", .lists = capturing_core_options},
    {"method", OPTION_CHOICE, "METHOD",
     "How to sample. The default takes the least intrusive way that works, and names it.",
     .choices = method_name},
    {"stacks", OPTION_FLAG, NULL, "Take call stacks, with their task and interrupt, by halting."},
    {"rate", OPTION_AMOUNT, "HZ", "Have a debugger take at most this many samples a second."},
    {"max-stopped", OPTION_AMOUNT, "PERCENT",
     "Halt the core for at most this share of the time. The default is 10; 100 lifts the cap."},
    {"swo", OPTION_TEXT, "HOST:PORT|DEVICE", "Beside a debugger, where the SWO bytes come from."},
    {"cpu-hz", OPTION_COUNT, "HZ",
     "The core's clock. With it, fwprof sets the SWO pin up, and times what comes from it."},
    {"trace-hz", OPTION_COUNT, "HZ", "The clock of the SWO pin, where it is not the core's."},
    {0},
};

struct sampling_settings recording_sampling(const struct arguments *arguments)
{
    size_t method = arguments_choice(arguments, "method", 0);
    const char *implied = arguments_has(arguments, "swo") ? sampler_swo.name : NULL;
    return (struct sampling_settings){
        .method = method ? method_name(method) : implied,
        .stacks = arguments_has(arguments, "stacks"),
        .rate = arguments_real(arguments, "rate", 0),
        .max_stopped = arguments_real(arguments, "max-stopped", DEFAULT_MAX_STOPPED) / 100,
        .swo = arguments_text(arguments, "swo", NULL),
        .baud = (unsigned)arguments_integer(arguments, "baud", BYTE_LINK_DEFAULT_BAUD),
        .cpu_hz = arguments_integer(arguments, "cpu-hz", 0),
        .trace_hz = arguments_integer(arguments, "trace-hz", 0),
    };
}

static void log_to_sink(void *context, const uint8_t *data, size_t size)
{
    sink_log(context, data, size);
}

/* The cores that are being recorded. One that borrows a link comes after its owner. */
struct targets {
    struct target *items;
    size_t count;
};

/* A link's option may be given once for each core. Free `one` after a failure too. */
static enum status keep_nth_link(const struct arguments *arguments, const struct link_kind *kind,
                                 size_t index, struct arguments *one, struct error *err)
{
    *one = (struct arguments){0};
    size_t seen = 0;
    for (size_t i = 0; i < arguments->options.count; i++) {
        struct given_option given = arguments->options.items[i];
        if ((given.option != kind->options || seen++ == index) &&
            !vector_push(&one->options, given))
            return error_no_memory(err);
    }
    return STATUS_OK;
}

static enum status connect_to(struct capture *capture, const struct arguments *arguments,
                              const struct link_kind *kind, struct image *image,
                              struct target *target, struct error *err)
{
    struct link_settings settings = connecting_settings(arguments, image);
    settings.log = log_to_sink;
    settings.log_context = &capture->sink;
    enum status status = connecting_open(arguments, kind, &settings, image, target, err);
    if (status == STATUS_OK)
        status = connecting_advise(arguments, target->link, &capture->sink, err);
    /* Connecting may have stopped the core, and the check is long enough for a watchdog to bite. */
    return status == STATUS_OK && target->link->reads_while_running ? target_release(target, err)
                                                                    : status;
}

static enum status connect_to_each(struct capture *capture, const struct arguments *arguments,
                                   const struct link_kind *kind, struct targets *targets,
                                   struct error *err)
{
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && arguments_nth(arguments, kind->options->name, i);
         i++) {
        struct arguments one;
        struct target *target = &targets->items[targets->count++];
        status = keep_nth_link(arguments, kind, i, &one, err);
        if (status == STATUS_OK)
            status = connect_to(capture, &one, kind, cores_image(&capture->sink, (uint8_t)i),
                                target, err);
        target->core = (uint8_t)i;
        arguments_free(&one);
    }
    return status;
}

static enum status add_other_cores(struct capture *capture, const struct arguments *arguments,
                                   struct targets *targets, struct error *err)
{
    struct target *first = targets->items;
    first->image = cores_image(&capture->sink, first->core);
    enum status status = STATUS_OK;
    for (unsigned core = 0; status == STATUS_OK && core < MOST_CORES; core++) {
        if (core == first->core || !link_has_core(first->link, core))
            continue;
        struct target *target = &targets->items[targets->count++];
        status = target_open_core(target, first, (uint8_t)core,
                                  cores_image(&capture->sink, (uint8_t)core), err);
        if (status == STATUS_OK)
            status = connecting_decide_leaving(arguments, target, err);
        if (status != STATUS_OK)
            error_prefix(err, "core %u", core);
    }
    if (status == STATUS_OK && targets->count == 1)
        sink_notice(&capture->sink,
                    "%s shows only one core; if it has a port for each, give --gdb for each",
                    first->link->name);
    return status;
}

static void say_which_core(struct sink *sink, const struct link *link)
{
    unsigned count = 0;
    for (unsigned core = 0; core < link->core_count; core++)
        count += link_has_core(link, core);
    if (count > 1)
        sink_notice(sink, "taking core %u of the %u that are there; --core all takes each",
                    link->settings.core, count);
}

static enum status check_core_elfs(const struct sink *sink, const struct targets *targets,
                                   struct error *err)
{
    for (unsigned i = 0; i < sink->meta->other_count; i++) {
        const struct core_firmware *other = &sink->meta->others[i];
        const struct target *target = targets->items;
        while (target < targets->items + targets->count && target->core != other->core)
            target++;
        if (target == targets->items + targets->count || targets->count == 1)
            return error_set(err, "--core-elf names core %u, and %s has %s", other->core,
                             targets->items->link->name,
                             targets->count == 1 ? "only one" : "no such core");
        if (image_info(target->image)->cpu != target->link->settings.cpu)
            return error_set(err,
                             "%s is for %s, and one connection serves one kind of CPU; give --gdb "
                             "for each core, or record each by itself and merge the captures",
                             other->path, other->cpu);
    }
    return STATUS_OK;
}

static enum status check_firmware(struct capture *capture, const struct arguments *arguments,
                                  struct target *target, bool is_alone, struct error *err)
{
    struct error doubt = {""};
    struct sink *sink = &capture->sink;
    enum status status = is_alone ? STATUS_OK : cores_sink(sink, target->core, &sink, err);
    if (status == STATUS_OK)
        status = target_select(target, err);
    if (status == STATUS_OK)
        status = connecting_check_firmware(arguments, target, &doubt, err);
    if (status == STATUS_OK && doubt.text[0])
        return sink_warn(sink, err, "firmware-mismatch", "%s", doubt.text);
    if (status != STATUS_OK && !is_alone) {
        error_prefix(err, "core %u", target->core);
        if (!target->link->broken && target->image == capture->image)
            error_append(err, "; if it has a program of its own, name that with --core-elf %u=FILE",
                         target->core);
    }
    return status;
}

static enum status open_targets(struct capture *capture, const struct arguments *arguments,
                                const struct link_kind *kind, struct targets *targets,
                                struct error *err)
{
    if (connecting_names_several(arguments, kind))
        return connect_to_each(capture, arguments, kind, targets, err);
    struct target *first = &targets->items[targets->count++];
    enum status status = connect_to(capture, arguments, kind, capture->image, first, err);
    if (status != STATUS_OK)
        return status;
    if (connecting_wants_all_cores(arguments) || arguments_has(arguments, "core-elf"))
        return add_other_cores(capture, arguments, targets, err);
    if (!arguments_has(arguments, "core"))
        say_which_core(&capture->sink, first->link);
    return STATUS_OK;
}

static enum status record_by_debugger(struct capture *capture, const struct arguments *arguments,
                                      const struct link_kind *kind, struct error *err)
{
    struct targets targets = {calloc(MOST_CORES, sizeof *targets.items)};
    if (!targets.items)
        return error_no_memory(err);
    signals_block_suspend();
    enum status status = open_targets(capture, arguments, kind, &targets, err);
    if (status == STATUS_OK)
        status = check_core_elfs(&capture->sink, &targets, err);
    for (size_t i = 0; status == STATUS_OK && i < targets.count; i++)
        status = check_firmware(capture, arguments, &targets.items[i], targets.count == 1, err);
    struct sampling_settings sampling = recording_sampling(arguments);
    if (status == STATUS_OK && targets.count > 1 && sampling.method &&
        strcmp(sampling.method, sampler_swo.name) == 0)
        status = error_usage(err, "SWO is taken from one core at a time; choose it with --core N");
    if (status == STATUS_OK)
        status = sampling_run(capture, targets.items, targets.count, &sampling, err);
    while (targets.count > 0)
        status = target_close(&targets.items[--targets.count], status, err);
    signals_allow_suspend();
    free(targets.items);
    return status;
}

static enum status record_by_wire(struct capture *capture, const struct arguments *arguments,
                                  const struct link_kind *kind, struct error *err)
{
    struct sampling_settings sampling = recording_sampling(arguments);
    bool swo = sampling.method && strcmp(sampling.method, sampler_swo.name) == 0;
    if (sampling.method && !swo && strcmp(sampling.method, "stream") != 0) {
        error_write(err, "--method %s needs a debugger", sampling.method);
        connecting_append_links(err, false);
        return STATUS_USAGE;
    }
    if (sampling.cpu_hz && !swo)
        return error_usage(err, "--cpu-hz applies only to --method swo");
    const char *option = kind->options->name;
    if (swo && (arguments_nth(arguments, option, 1) || arguments_has(arguments, "core-elf")))
        return error_usage(err, "SWO is taken from one core at a time, with its own ELF");
    struct byte_link *links[FWPROF_MAX_CORES] = {0};
    size_t count = 0;
    enum status status = STATUS_OK;
    for (; status == STATUS_OK && arguments_nth(arguments, option, count); count++) {
        struct arguments one;
        status = keep_nth_link(arguments, kind, count, &one, err);
        if (status == STATUS_OK)
            status = kind->open_wire(&one, sampling.baud, &links[count], err);
        arguments_free(&one);
    }
    if (status == STATUS_OK)
        status = swo ? swo_capture(capture, links[0], sampling.cpu_hz, err)
                     : stream_capture_links(capture, links, count, err);
    while (count > 0)
        byte_link_close(links[--count]);
    return status;
}

enum status recording_check_options(const struct arguments *arguments, const struct link_kind *kind,
                                    struct error *err)
{
    static const char *const need_debugger[] = {"leave",       "stacks", "rate",
                                                "max-stopped", "swo",    "trace-hz"};
    if (kind->open_wire && arguments_has(arguments, "core") &&
        !connecting_wants_all_cores(arguments))
        return error_usage(err, "--core N needs a debugger; a plain wire gives every core that "
                                "sends on it, and `fwprof report --core N` then shows one");
    for (size_t i = 0; kind->open_wire && i < ARRAY_COUNT(need_debugger); i++) {
        if (arguments_has(arguments, need_debugger[i]))
            return error_usage(err,
                               "--%s needs a debugger; on a plain wire, the firmware's own "
                               "settings decide what is sampled",
                               need_debugger[i]);
    }
    const char *link = kind->options->name;
    if (arguments_has(arguments, "core") && !connecting_wants_all_cores(arguments) &&
        (arguments_has(arguments, "core-elf") || connecting_names_several(arguments, kind)))
        return error_usage(err,
                           "--core N takes one core, so name only its own ELF and its own link");
    if (arguments_nth(arguments, link, FWPROF_MAX_CORES))
        return error_usage(err, "give --%s at most %u times", link, FWPROF_MAX_CORES);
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
        status = recording_check_options(arguments, kind, err);
    if (status == STATUS_OK)
        status = capturing_add_core_elfs(capture, arguments, err);
    if (status != STATUS_OK)
        return status;
    return kind->open_debugger ? record_by_debugger(capture, arguments, kind, err)
                               : record_by_wire(capture, arguments, kind, err);
}
