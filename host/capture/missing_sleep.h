/* Notices a sampling timer that stands still while the core sleeps. */
#ifndef HOST_CAPTURE_MISSING_SLEEP_H
#define HOST_CAPTURE_MISSING_SLEEP_H

#include "capture/capture.h"

/* Warns where the firmware can sleep, samples with such a timer, and was hardly seen asleep. */
enum status missing_sleep_check(struct capture *capture, struct error *err);

#endif
