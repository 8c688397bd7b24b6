#include "profile/diagnosis/diagnose.h"

#include "base/text.h"
#include "profile/cores.h"
#include "profile/diagnosis/masking.h"
#include "profile/diagnosis/overhead.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    FEW_SAMPLES = 100,
    /* Fewer may all be at one address by chance. */
    TELLING_SAMPLES = 20,
};

/* Of the total, from which something is worth a warning. */
static const double notable_unknown = 0.05;
static const double notable_late = 0.001;
static const double notable_cut_short = 0.01;

struct tally {
    uint64_t unknown;
    uint64_t masked;
    uint64_t asleep;
    uint64_t cut_short;
    size_t addresses; /* Distinct, counted up to 2. */
    uint64_t address;
};

struct diagnosis {
    struct profile *profile;
    enum status status;
    struct error *err;
};

PRINTF_LIKE(3, 4)
static void warn(struct diagnosis *diagnosis, const char *code, const char *format, ...)
{
    if (diagnosis->status != STATUS_OK || profile_warning(diagnosis->profile, code))
        return;
    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    diagnosis->status = profile_warn(diagnosis->profile, diagnosis->err, code, "%s", message.text);
}

static enum status take_tally(const struct profile *profile, struct tally *tally, struct error *err)
{
    bool *cut = calloc(profile->frames.count, sizeof *cut);
    if (!cut)
        return error_no_memory(err);
    cut[STACK_CUT_SHORT] = true;
    for (size_t i = STACK_FIRST; i < profile->frames.count; i++)
        cut[i] = cut[profile->frames.items[i].parent];

    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        uint64_t address = profile->frames.items[sample->stack].address;
        size_t depth = 0;
        if (sample->weight == 0)
            continue;
        if (sample->stack >= STACK_FIRST)
            profile_lines_at(profile, address, &depth);
        if (sample->context.flags & SAMPLE_ASLEEP)
            tally->asleep += sample->weight;
        else if (sample->context.flags & SAMPLE_MASKED)
            tally->masked += sample->weight;
        else if (depth == 0)
            tally->unknown += sample->weight;
        tally->cut_short += cut[sample->stack] ? sample->weight : 0;
        if (tally->addresses == 0 || (tally->addresses == 1 && address != tally->address))
            tally->addresses++;
        tally->address = address;
    }
    free(cut);
    return STATUS_OK;
}

static void warn_of_losses(struct diagnosis *diagnosis)
{
    const struct capture_metadata *meta = &diagnosis->profile->meta;
    if (meta->dropped_samples)
        warn(diagnosis, "dropped-samples",
             "the target dropped %s samples; lower the rate, or give the runtime more memory",
             text_count(meta->dropped_samples).text);
    if (meta->dropped_calls)
        warn(diagnosis, "dropped-calls",
             "the target could not count %s calls; give the runtime more memory",
             text_count(meta->dropped_calls).text);
}

static void warn_of_masking(struct diagnosis *diagnosis)
{
    struct maskers maskers;
    struct error text;
    if (maskers_find(&maskers, diagnosis->profile)) {
        maskers_explain(&maskers, diagnosis->profile->total, &text);
        warn(diagnosis, "late-samples", "%s", text.text);
    } else {
        diagnosis->status = error_no_memory(diagnosis->err);
    }
    vector_free(&maskers);
}

static void warn_of_samples(struct diagnosis *diagnosis, const struct tally *tally)
{
    const struct profile *profile = diagnosis->profile;
    double total = (double)profile->total;
    bool sampled = profile->meta.unit == UNIT_SAMPLES;
    if (sampled && profile->total < FEW_SAMPLES)
        warn(diagnosis, "few-samples",
             "with only %" PRIu64
             " %s the shares are rough; capture for longer or at a higher rate",
             profile->total, profile->total == 1 ? "sample" : "samples");
    if (sampled && profile->total > 1 && tally->asleep == profile->total)
        warn(diagnosis, "single-address",
             "the core was asleep in every sample; give the firmware some work during the capture");
    else if (sampled && profile->total >= TELLING_SAMPLES && tally->addresses == 1)
        warn(diagnosis, "single-address",
             "every sample is at 0x%" PRIx64 ": the firmware may be stuck in a fault handler or an "
             "idle loop, or the core may be halted",
             tally->address);
    bool much_unknown = (double)tally->unknown >= notable_unknown * total;
    if (much_unknown && profile->meta.has_call_times)
        warn(diagnosis, "unknown-code",
             "%.1f%% of the time passed outside every function that was being timed; "
             "instrument more of the code, or start timing before its caller is entered",
             100 * (double)tally->unknown / total);
    else if (much_unknown)
        warn(diagnosis, "unknown-code",
             "%.1f%% of the time is outside the functions of the ELF; `fwprof report --by address` "
             "shows where, and --extra-elf names code in a bootloader or a ROM%s",
             100 * (double)tally->unknown / total,
             profile_core_count(profile) > 1 ? ", and --core-elf a core's own firmware" : "");
    if ((double)tally->masked >= notable_late * total)
        warn_of_masking(diagnosis);
    if ((double)tally->cut_short >= notable_cut_short * total)
        warn(diagnosis, "short-stacks",
             "%.1f%% of the stacks are cut short, so the totals of outer functions are too low",
             100 * (double)tally->cut_short / total);
}

enum status profile_diagnose(struct profile *profile, struct error *err)
{
    struct tally tally = {0};
    struct diagnosis diagnosis = {profile, take_tally(profile, &tally, err), err};
    warn_of_losses(&diagnosis);
    if (profile->meta.has_calls && profile->meta.unit == UNIT_SAMPLES &&
        profile_call_count(profile) == 0)
        warn(&diagnosis, "no-calls",
             "the firmware counted no calls; compile it with -pg (Clang: -Xclang -pg -meabi gnu) "
             "or -finstrument-functions");
    if (profile->total > 0)
        warn_of_samples(&diagnosis, &tally);
    return diagnosis.status == STATUS_OK ? profile_warn_of_overhead(profile, err) : STATUS_FAILED;
}
