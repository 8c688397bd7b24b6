#include "base/text.h"
#include "capture/doctor/doctor.h"
#include "capture/samplers/samplers.h"
#include "capture/samplers/swo.h"
#include "capture/samplers/swo_setup.h"
#include "image/image.h"
#include "link/cortex_m.h"
#include "os/clock.h"

#include <math.h>
#include <string.h>

#define TRIAL_TIME 0.3
#define SWO_TRIAL_TIME 1.0

enum {
    TIMED_ROUNDS = 8,
    /* To halt, choose the PC, read it and resume, with the look before. */
    ACCESSES_A_HALT = 5,
    CLOCKS_A_HALT = 300,
};

static struct sampling sampling_of(struct capture *capture, struct target *target,
                                   const struct sampling_settings *settings)
{
    return (struct sampling){capture, &capture->sink, target, settings, 1};
}

void doctor_check_samplers(struct checklist *list, struct capture *capture, struct target *target,
                           const struct sampling_settings *settings)
{
    const struct link *link = target->link;
    const struct chip_family *family = target->chip.family;
    struct sampling sampling = sampling_of(capture, target, settings);
    struct error why;
    if (!cortex_m_can_debug(&link->settings)) {
        checklist_add(list, "pcsr", true, "none; only a Cortex-M has the PC sample register");
        checklist_add(list, "swo", true, "none; only a Cortex-M has it");
        return;
    }
    if (sampler_pcsr.applies(&sampling, &why))
        checklist_add(list, "pcsr", true, "the PC can be read while the core runs");
    else
        checklist_add(list, "pcsr", false, "%s; to sample without halting, %s", why.text,
                      link->halts_are_biased      ? "use `fwprof run`"
                      : link->reads_while_running ? "link the runtime in"
                                                  : "use --openocd-config or --dap");
    if (family && family->swo.is_absent)
        checklist_add(list, "swo", true, "none on this chip");
    else if (!swo_core_can_trace(target, &why))
        checklist_add(list, "swo", true, "none: %s", why.text);
    else
        checklist_add(list, "swo", true, "the core can send it; %s",
                      link->has_swo ? "--method swo takes it from the probe"
                                    : "--swo names where it arrives");
}

static const struct sampler *choose(struct sampling *sampling, struct error *why)
{
    const struct sampling_settings *settings = sampling->settings;
    const struct sampler *sampler;
    for (size_t i = 0; (sampler = sampler_at(i)) && !sampling->target->link->broken; i++) {
        if ((!settings->method || strcmp(settings->method, sampler->name) == 0) &&
            sampler_can_serve(sampler, sampling, why))
            return sampler;
    }
    return NULL;
}

/* The time of as many accesses as a halt takes, but of harmless ones. */
static double time_of_a_halt(struct target *target)
{
    struct link *link = target->link;
    const struct image_range *code = image_code_range(target->image, 0);
    struct link_access reads[ACCESSES_A_HALT];
    enum status status = code ? STATUS_OK : STATUS_FAILED;
    double least = INFINITY;
    for (size_t round = 0; status == STATUS_OK && round < TIMED_ROUNDS; round++) {
        struct error ignored;
        size_t done;
        double began = clock_now();
        for (size_t i = 0; status == STATUS_OK && i < ARRAY_COUNT(reads); i++) {
            reads[i] = (struct link_access){ACCESS_READ, CORTEX_M_CPUID};
            if (!link->operations->transfer)
                status = link_read_word(link, code->start, &reads[i].value, &ignored);
        }
        if (link->operations->transfer)
            status = link->operations->transfer(link, reads, ARRAY_COUNT(reads), &done, &ignored);
        least = fmin(least, clock_now() - began);
    }
    return status == STATUS_OK ? least : INFINITY;
}

static double estimate_halting(struct target *target, const struct sampling_settings *settings)
{
    struct link *link = target->link;
    struct link_setup setup = {0};
    struct error ignored;
    double whole = time_of_a_halt(target);
    double stopped = whole;
    /* A probe that we drive makes all the accesses in one packet. */
    if (link->operations->transfer && !link->shared && !settings->stacks &&
        link->operations->describe(link, &setup, &ignored) == STATUS_OK && setup.clock_khz)
        stopped = CLOCKS_A_HALT / (1000.0 * setup.clock_khz);
    double rate = fmin(1 / whole, settings->max_stopped / stopped);
    return settings->rate > 0 ? fmin(rate, settings->rate) : rate;
}

static struct short_text rounded(double rate)
{
    double unit = pow(10, fmax(floor(log10(rate)) - 1, 0));
    return text_count((uint64_t)fmin(round(rate / unit) * unit, 1e15));
}

static void try_sampling(struct checklist *list, struct capture *capture, struct target *target,
                         const struct sampling_settings *settings, double seconds)
{
    struct error why;
    capture->settings.duration = seconds;
    if (sampling_run(capture, target, 1, settings, &why) != STATUS_OK) {
        checklist_add(list, "rate", false, "%s", why.text);
        list->method = NULL;
        return;
    }
    list->rate = capture->sink.meta->rate;
    checklist_add(list, "rate", true, "about %s samples a second, as measured",
                  rounded(fmax(list->rate, 1)).text);
    checklist_add_warnings(list, capture->sink.warnings);
}

void doctor_check_method(struct checklist *list, struct capture *capture, struct target *target,
                         const struct sampling_settings *settings, double runtime_rate)
{
    struct sampling sampling = sampling_of(capture, target, settings);
    struct error why = {"the link was lost"};
    const struct sampler *sampler = choose(&sampling, &why);
    if (!sampler) {
        checklist_add(list, "method", false, "%s", why.text);
        return;
    }
    list->method = sampler->name;
    if (sampler->stops_core && target->link->halts_are_biased)
        checklist_add(list, "method", false, "halt, which is biased under QEMU; use `fwprof run`");
    else
        checklist_add(list, "method", true, "%s, which %s", sampler->name,
                      sampler->stops_core ? "stops the core for each sample"
                                          : "never stops the core");

    /* Only a trial shows whether the SWO pin is wired, and set up right. */
    if (!target->stopped && (sampler == &sampler_pcsr || sampler == &sampler_swo)) {
        try_sampling(list, capture, target, settings,
                     sampler == &sampler_swo ? SWO_TRIAL_TIME : TRIAL_TIME);
        return;
    }
    list->rate = sampler->stops_core       ? estimate_halting(target, settings)
                 : sampler == &sampler_rtt ? runtime_rate
                                           : 0;
    if (list->rate > 0)
        checklist_add(list, "rate", true, "at most %s samples a second, %s",
                      rounded(fmax(list->rate, 1)).text,
                      sampler->stops_core ? "by the time that reads take"
                                          : "as the firmware is set");
    else
        checklist_add(list, "rate", true, "not known before a capture");
}

void doctor_check_wire(struct checklist *list, const struct capture *capture, enum status status,
                       const struct error *err)
{
    const struct sink *sink = &capture->sink;
    const struct capture_metadata *meta = sink->meta;
    checklist_add(list, "link", capture->begun, "%s", capture->begun ? meta->source : err->text);
    doctor_check_elf(list, capture->image);
    bool is_stream = !capture->begun || strcmp(meta->method, sampler_rtt.name) == 0;
    if (is_stream &&
        !image_find_symbol(capture->image, RUNTIME_SAMPLER_SYMBOL, &(struct image_symbol){0}))
        checklist_add(list, "runtime", false,
                      "not linked in, so there is no stream; link it in, or use a debugger");
    else if (is_stream)
        doctor_check_runtime(list, capture->image, NULL);
    if (!capture->begun)
        return;
    if (status != STATUS_OK) {
        checklist_add(list, sink->discard ? "identity" : meta->method, false, "%s", err->text);
        return;
    }
    if (is_stream && !warnings_find(sink->warnings, "firmware-mismatch"))
        checklist_add(list, "identity", true, "the stream is that of the ELF's firmware");
    list->method = is_stream ? sampler_rtt.name : sampler_swo.name;
    list->rate = meta->unit == UNIT_SAMPLES ? meta->rate : 0;
    checklist_add(list, "method", true, "%s%s", list->method,
                  meta->has_stacks ? ", with stacks" : "");
    if (list->rate > 0)
        checklist_add(list, "rate", true, "%s samples a second", rounded(fmax(list->rate, 1)).text);
    checklist_add_warnings(list, sink->warnings);
}
