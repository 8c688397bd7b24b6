/* What is read during one stop of the core: its PC, its interrupt, its task and its stack. */
#ifndef CAPTURE_SAMPLERS_HALT_STOP_H
#define CAPTURE_SAMPLERS_HALT_STOP_H

#include "capture/samplers/sampler.h"

struct halt_stop;

enum status halt_stop_open(struct sampling *sampling, struct halt_stop **out, struct error *err);
/* Warns of stacks that were cut short, and frees `stop`, which may be null. */
enum status halt_stop_close(struct halt_stop *stop, struct error *err);

/* Whether there are neither stacks to take nor tasks to tell apart. */
bool halt_stop_needs_only_pc(const struct halt_stop *stop);
/* Call the first while the core is held, and the second once it runs again. */
enum status halt_stop_read(struct halt_stop *stop, struct error *err);
enum status halt_stop_add(struct halt_stop *stop, struct error *err);
/* Whether the last stop was at a breakpoint instruction, where the core may have been waiting. */
bool halt_stop_was_at_breakpoint(const struct halt_stop *stop);

#endif
