/* Tells of a sampled core that has stopped or crashed, and gives the capture that ending. */
#ifndef CAPTURE_SAMPLERS_STOP_H
#define CAPTURE_SAMPLERS_STOP_H

#include "capture/samplers/sampler.h"
#include "target/watch.h"

enum status stop_tell_of_halt(struct sampling *sampling, const struct watch_report *report,
                              struct error *err);
enum status stop_tell_of_fault(struct sampling *sampling, unsigned exception, struct error *err);
/* Words to follow "is left halted", where the server may see to it that it is not. */
const char *stop_doubt_of_halt(const struct sampling *sampling);

#endif
