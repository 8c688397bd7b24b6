/* Requests and replies over the GDB remote protocol: acknowledgements, retries and time limits. */
#ifndef LINK_GDB_SESSION_H
#define LINK_GDB_SESSION_H

#include "link/bytes/bytes.h"
#include "link/gdb/packet.h"
#include "link/link.h"

/* Set the first two, and zero the rest. Every failure here breaks the link. */
struct gdb_session {
    struct link *link; /* For its name, its log and its `broken` flag. */
    struct byte_link *bytes;
    bool no_acks;
    bool asks_for_stop; /* The reply to the request is a stop reply, which is otherwise an event. */

    struct buffer event;  /* A stop reply or a system call that came unasked. */
    struct buffer packet; /* The last one sent. */
    struct buffer output;
    bool ack_owed;
    struct gdb_decoder decoder;
    size_t input_size;
    size_t input_used;
    uint8_t input[4096];
};

/* Closes the byte link too. */
void gdb_session_free(struct gdb_session *session);

/* The last reply, valid until the next call on the session. */
const char *gdb_reply(const struct gdb_session *session);
/* Sends a packet, and waits for the reply. Console packets go to the link's log. */
enum status gdb_request(struct gdb_session *session, struct error *err, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* The same with a payload that is ready, and a time limit of the caller's. */
enum status gdb_exchange(struct gdb_session *session, const struct buffer *payload, double timeout,
                         struct error *err);
/* Sends a packet that lets the target run: its answer is an event. */
enum status gdb_start(struct gdb_session *session, struct error *err, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Sends bytes as they are, outside any packet. */
enum status gdb_send_raw(struct gdb_session *session, const char *bytes, struct error *err);
/* Waits for `event` to be filled. It is no failure if it stays empty. */
enum status gdb_await_event(struct gdb_session *session, double timeout, struct error *err);
/* Passes text in hex, up to the first other byte, to the link's log. */
void gdb_log_hex(struct gdb_session *session, const char *digits);
/* Breaks the link, because `reply` is no answer to `request`. */
enum status gdb_unexpected(struct gdb_session *session, const char *request, const char *reply,
                           struct error *err);

#endif
