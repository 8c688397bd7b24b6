/* Running scripts in OpenOCD, and what the files of that link share. */
#ifndef LINK_OPENOCD_TCL_H
#define LINK_OPENOCD_TCL_H

#include "base/buffer.h"
#include "link/bytes/bytes.h"
#include "link/openocd/server.h"

enum {
    OPENOCD_MAX_TARGETS = 64
};

struct openocd_link {
    struct link link;
    struct byte_link *bytes;
    struct openocd_server *server; /* Null unless we started it. */
    bool polls;          /* OpenOCD was found polling its targets, as it does by default. */
    bool leased;         /* We hold the core, and OpenOCD resumes it unless it hears from us. */
    bool mutes_log;      /* This OpenOCD ends the connection on a reply with the code `exit`. */
    bool must_select;    /* The next script is the first for `settings.core`. */
    uint64_t batch_size; /* Of `profile`; 0 until known. */
    uint32_t old_causes[OPENOCD_MAX_TARGETS];

    struct buffer script; /* For the caller to fill before openocd_run. */
    struct buffer request;
    struct buffer input;
    /* Of the last script, in `input`. It may hold any bytes, and a zero byte follows it. */
    const char *result;
    size_t result_size;
};

/* Defines the procedures that the scripts call. Gives STATUS_END where `mutes_log` is needed. */
enum status openocd_prepare(struct openocd_link *openocd, struct error *err);
/* For a link that broke while it held the core. It needs no memory, and awaits no answer. */
void openocd_abandon_lease(struct openocd_link *openocd);
/* Runs and empties `script`. OpenOCD does not poll its targets during it. */
enum status openocd_run(struct openocd_link *openocd, struct error *err);
/* Appends to `script`, and runs it. */
enum status openocd_call(struct openocd_link *openocd, struct error *err, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Takes the next number from `result`. Anything else there breaks the link. */
enum status openocd_take_number(struct openocd_link *openocd, uint64_t *value, struct error *err);

enum status openocd_sample_window(struct link *link, uint32_t low, uint32_t high,
                                  link_count_sink *sink, void *context, uint64_t *taken,
                                  struct error *err);

#endif
