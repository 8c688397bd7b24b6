/* The syntax of the GDB remote protocol (GDB manual, appendix E), with no input or output. */
#ifndef LINK_GDB_PACKET_H
#define LINK_GDB_PACKET_H

#include "base/buffer.h"

enum {
    GDB_MAX_PACKET = 256 * 1024, /* Of a payload, with its runs expanded. */
    GDB_SIGNAL_NONE = 0,
    GDB_SIGNAL_INTERRUPT = 2,
    GDB_SIGNAL_TRAP = 5,
    GDB_SIGNAL_STOP = 17,
};

enum gdb_event {
    GDB_NOTHING,
    GDB_ACK,
    GDB_NAK,
    GDB_PACKET,  /* It is in `payload`, until the next byte is fed. */
    GDB_CORRUPT, /* A packet with a wrong checksum, a wrong run, or too many bytes. */
};

/* All zeros is ready for use. Notifications, and bytes between packets, are passed over. */
struct gdb_decoder {
    struct buffer payload; /* With runs expanded, and escapes still in place. */
    enum {
        GDB_BETWEEN,
        GDB_BODY,
        GDB_RUN,
        GDB_SUM_HIGH,
        GDB_SUM_LOW,
    } place;
    uint8_t sum;
    uint8_t sum_high;
    bool corrupt;
    bool notification;
};

enum gdb_event gdb_decoder_feed(struct gdb_decoder *decoder, uint8_t byte);
/* Appends "$payload#sum", with the bytes that have a meaning escaped. */
void gdb_packet_append(struct buffer *out, const void *payload, size_t size);
/* Appends binary data from a reply, with its escapes undone. False if it ends inside one. */
bool gdb_unescape(struct buffer *out, const uint8_t *data, size_t size);

void gdb_hex_append(struct buffer *out, const void *data, size_t size);
/* Reads `size` bytes from twice as many digits. False where one is no digit. */
bool gdb_hex_decode(const char *digits, uint8_t *data, size_t size);
/* Reads a number of at most 64 bits, and steps over it. */
bool gdb_hex_number(const char **text, uint64_t *value);

/* "E01" or "E.text". */
bool gdb_is_error(const char *reply);
/* "O" and text in hex. */
bool gdb_is_console(const char *reply);
/* "Fwrite,1,2000,c": the target asks for a system call. */
bool gdb_is_call(const char *reply);

struct gdb_stop {
    bool exited;
    bool at_breakpoint; /* The server says that a breakpoint or a watchpoint was the cause. */
    uint8_t code;       /* The signal, or the exit status. */
};

/* False where it is no stop reply. */
bool gdb_stop_parse(const char *reply, struct gdb_stop *stop);
/* What follows `name` in a list parted by semicolons, or null if no item starts with it. */
const char *gdb_list_find(const char *list, const char *name);

#endif
