/* Reads the block of a flight recorder; docs/internals/events-format.md specifies it. */
#ifndef DECODE_EVENTS_FLIGHT_H
#define DECODE_EVENTS_FLIGHT_H

#include "decode/tables/tables.h"

/* Sends the samples and the events. What the tables' `present` lacks becomes a gap. */
enum status flight_decode(const struct tables *tables, struct sink *sink, struct error *err);
/* Whether the target has stopped writing to it, given the whole block. */
bool flight_is_frozen(const struct tables *tables);

#endif
