#include "profile/cores.h"

#include "os/file.h"

void profile_find_cores(const struct profile *profile, struct profile_cores *cores)
{
    *cores = (struct profile_cores){0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        cores->weights[sample->context.core] += sample->weight;
        if (profile_is_idle(profile, sample->context))
            cores->idle_weights[sample->context.core] += sample->weight;
    }
    for (unsigned core = 0; core < PROFILE_MAX_CORES; core++) {
        if (cores->weights[core])
            cores->numbers[cores->count++] = (uint8_t)core;
    }
}

unsigned profile_core_count(const struct profile *profile)
{
    struct profile_cores cores;
    profile_find_cores(profile, &cores);
    return cores.count;
}

double profile_core_idle_share(const struct profile *profile, const struct profile_cores *cores,
                               uint8_t core)
{
    /* Sleep takes no instructions, and the emulator's one clock does not tell whose it was. */
    if (profile->meta.unit != UNIT_SAMPLES)
        return cores->count == 1 ? profile_idle_share(profile) : -1;
    if (profile->meta.selection || cores->weights[core] == 0)
        return -1;
    return (double)cores->idle_weights[core] / (double)cores->weights[core];
}

enum status profile_need_one_firmware(const struct profile *profile, const char *what,
                                      struct error *err)
{
    const struct capture_metadata *meta = &profile->meta;
    if (meta->other_count == 0)
        return STATUS_OK;
    return error_set(
        err, "%s works on one ELF, and core %u runs %s beside %s; choose with --core N", what,
        meta->others[0].core, path_base_name(meta->others[0].path), path_base_name(meta->firmware));
}
