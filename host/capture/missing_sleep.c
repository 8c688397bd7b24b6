#include "capture/missing_sleep.h"

#include "image/image.h"
#include "profile/profile.h"
#include "target/chip/chip.h"

#include <string.h>

/* The instructions around a WFI pass for sleep, so a little of it proves nothing. */
static bool has_sleep(const struct profile *profile)
{
    const double least_share = 0.1;
    double asleep = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (profile->samples.items[i].context.flags & SAMPLE_ASLEEP)
            asleep += (double)profile->samples.items[i].weight;
    }
    return asleep > least_share * (double)profile->total;
}

enum status missing_sleep_check(struct capture *capture, struct error *err)
{
    const struct profile *profile = capture->profile;
    const char *method = profile->meta.method;
    struct image_symbol timer;
    if ((strcmp(method, "stream") != 0 && strcmp(method, "tables") != 0) ||
        profile->meta.unit != UNIT_SAMPLES || !profile->total ||
        !image_find_symbol(capture->image, "fwprof_systick", &timer))
        return STATUS_OK;
    const struct chip_family *family = chip_family_of_image(capture->image);
    if (!family || !family->systick_stops || has_sleep(profile) || !chip_may_sleep(capture->image))
        return STATUS_OK;
    return sink_warn(&capture->sink, err, "missing-sleep",
                     "on the %s, SysTick stops while the core sleeps, so any sleep is missing from "
                     "these shares and times; sample with another timer",
                     family->name);
}
