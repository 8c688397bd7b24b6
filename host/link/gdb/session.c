#include "link/gdb/session.h"

#include "os/clock.h"

#include <math.h>

enum {
    MAX_RETRIES = 4
};

enum awaited {
    AWAIT_ACK,
    AWAIT_REPLY,
    AWAIT_EVENT,
};

void gdb_session_free(struct gdb_session *session)
{
    byte_link_close(session->bytes);
    buffer_free(&session->event);
    buffer_free(&session->packet);
    buffer_free(&session->output);
    buffer_free(&session->decoder.payload);
}

const char *gdb_reply(const struct gdb_session *session)
{
    return buffer_text(&session->decoder.payload);
}

static enum status checked(struct gdb_session *session, enum status status)
{
    if (status != STATUS_OK)
        session->link->broken = true;
    return status;
}

/* An acknowledgement that is owed travels with the next bytes, which saves a write a packet. */
static enum status transmit(struct gdb_session *session, const char *bytes, struct error *err)
{
    buffer_truncate(&session->output, 0);
    if (session->ack_owed)
        buffer_u8(&session->output, '+');
    session->ack_owed = false;
    buffer_string(&session->output, bytes);
    enum status status = buffer_status(&session->output, err);
    if (status != STATUS_OK || session->output.size == 0)
        return status;
    status = byte_link_write(session->bytes, session->output.data, session->output.size,
                             LINK_TIMEOUT, err);
    /* A server that has closed may have said why; the next read finds that, or the end. */
    return status == STATUS_END ? STATUS_OK : status;
}

static enum status next_event(struct gdb_session *session, double deadline, enum gdb_event *event,
                              struct error *err)
{
    for (bool late = false;; late = clock_now() >= deadline) {
        while (session->input_used < session->input_size) {
            *event = gdb_decoder_feed(&session->decoder, session->input[session->input_used++]);
            if (*event != GDB_NOTHING)
                return buffer_status(&session->decoder.payload, err);
        }
        if (late)
            return STATUS_TIMEOUT;
        session->input_used = session->input_size = 0;
        enum status status = transmit(session, "", err);
        if (status == STATUS_OK)
            status = byte_link_read(session->bytes, session->input, sizeof session->input,
                                    &session->input_size, fmax(deadline - clock_now(), 0), err);
        if (status != STATUS_OK)
            return status;
    }
}

void gdb_log_hex(struct gdb_session *session, const char *digits)
{
    uint8_t text[256];
    size_t size = 0;
    for (; gdb_hex_decode(digits, &text[size], 1); digits += 2) {
        if (++size == sizeof text) {
            link_log(session->link, text, size);
            size = 0;
        }
    }
    link_log(session->link, text, size);
}

/* Deals with a packet that is no reply. False where it is one. */
static bool take_unasked(struct gdb_session *session)
{
    const char *packet = gdb_reply(session);
    struct gdb_stop stop;
    if (gdb_is_console(packet)) {
        gdb_log_hex(session, packet + 1);
        return true;
    }
    if (session->asks_for_stop || !(gdb_is_call(packet) || gdb_stop_parse(packet, &stop)))
        return false;
    buffer_truncate(&session->event, 0);
    buffer_string(&session->event, packet);
    return true;
}

static enum status retry(struct gdb_session *session, enum gdb_event event, unsigned *retries,
                         struct error *err)
{
    if (session->no_acks || ++*retries > MAX_RETRIES)
        return error_set(err, "%s %s; check the cable, and that nothing else uses that port",
                         session->link->name,
                         event == GDB_NAK ? "rejects every packet" : "sends garbled packets");
    return transmit(session, event == GDB_NAK ? buffer_text(&session->packet) : "-", err);
}

static enum status await(struct gdb_session *session, enum awaited awaited, double timeout,
                         struct error *err)
{
    double deadline = clock_now() + timeout;
    bool acked = session->no_acks || awaited == AWAIT_EVENT;
    unsigned retries = 0;
    for (;;) {
        if ((awaited == AWAIT_ACK && acked) || (awaited != AWAIT_REPLY && session->event.size))
            return STATUS_OK;
        /* A server that never stops talking must not keep us for ever. */
        if (clock_now() > deadline + 1)
            return STATUS_TIMEOUT;
        enum gdb_event event;
        enum status status = next_event(session, deadline, &event, err);
        if (status != STATUS_OK)
            return status;

        if (event == GDB_ACK) {
            acked = true;
        } else if (event == GDB_PACKET) {
            session->ack_owed = !session->no_acks;
            if (!take_unasked(session))
                return awaited == AWAIT_REPLY
                           ? STATUS_OK
                           : gdb_unexpected(session, "run the target", gdb_reply(session), err);
            status = buffer_status(&session->event, err);
        } else if (event == GDB_CORRUPT || !acked) {
            status = retry(session, event, &retries, err);
        }
        if (status != STATUS_OK)
            return status;
    }
}

static enum status send_and_await(struct gdb_session *session, const struct buffer *payload,
                                  enum awaited awaited, double timeout, struct error *err)
{
    if (session->link->broken)
        return error_set(err, "the link to %s is broken", session->link->name);
    buffer_truncate(&session->packet, 0);
    gdb_packet_append(&session->packet, payload->data, payload->size);
    if (payload->failed || session->packet.failed)
        return checked(session, error_no_memory(err));

    enum status status = transmit(session, buffer_text(&session->packet), err);
    if (status == STATUS_OK)
        status = await(session, awaited, timeout, err);
    if (status == STATUS_TIMEOUT)
        error_write(err,
                    "%s sent no answer within %.0f s; check that it is a GDB server, that it still "
                    "runs, and that no other GDB is connected to it",
                    session->link->name, timeout);
    return checked(session, status);
}

enum status gdb_exchange(struct gdb_session *session, const struct buffer *payload, double timeout,
                         struct error *err)
{
    return send_and_await(session, payload, AWAIT_REPLY, timeout, err);
}

PRINTF_LIKE(4, 0)
static enum status send_formatted(struct gdb_session *session, enum awaited awaited,
                                  struct error *err, const char *format, va_list arguments)
{
    struct buffer payload = {0};
    buffer_vprintf(&payload, format, arguments);
    enum status status = send_and_await(session, &payload, awaited, LINK_TIMEOUT, err);
    buffer_free(&payload);
    return status;
}

enum status gdb_request(struct gdb_session *session, struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    enum status status = send_formatted(session, AWAIT_REPLY, err, format, arguments);
    va_end(arguments);
    return status;
}

enum status gdb_start(struct gdb_session *session, struct error *err, const char *format, ...)
{
    buffer_truncate(&session->event, 0);

    va_list arguments;
    va_start(arguments, format);
    enum status status = send_formatted(session, AWAIT_ACK, err, format, arguments);
    va_end(arguments);
    return status;
}

enum status gdb_send_raw(struct gdb_session *session, const char *bytes, struct error *err)
{
    return checked(session, transmit(session, bytes, err));
}

enum status gdb_await_event(struct gdb_session *session, double timeout, struct error *err)
{
    enum status status = await(session, AWAIT_EVENT, timeout, err);
    return checked(session, status == STATUS_TIMEOUT ? STATUS_OK : status);
}

enum status gdb_unexpected(struct gdb_session *session, const char *request, const char *reply,
                           struct error *err)
{
    return checked(session, error_set(err, "%s answered a request to %s with '%.40s'",
                                      session->link->name, request, reply));
}
