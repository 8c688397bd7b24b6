/* A byte link that answers with the fuzzer's input, and the requests to try on a link over it. */
#ifndef TESTS_SCRIPTED_SERVER_H
#define TESTS_SCRIPTED_SERVER_H

#include "cpu/cpu.h"
#include "link/bytes/bytes.h"
#include "link/link.h"

#include <string.h>

struct scripted_server {
    struct byte_link link;
    const uint8_t *data;
    size_t left;
    uint8_t separator; /* A read ends after this byte. */
};

static enum status scripted_read(struct byte_link *link, void *data, size_t size, size_t *got,
                                 double timeout, struct error *err)
{
    (void)timeout;
    struct scripted_server *server = (struct scripted_server *)link;
    const uint8_t *separator = memchr(server->data, server->separator, server->left);
    *got = separator ? (size_t)(separator + 1 - server->data) : server->left;
    *got = *got < size ? *got : size;
    memcpy(data, server->data, *got);
    server->data += *got;
    server->left -= *got;
    return *got ? STATUS_OK : error_status(err, STATUS_END, "the script has ended");
}

static enum status scripted_write(struct byte_link *link, const void *data, size_t size,
                                  double timeout, struct error *err)
{
    (void)link, (void)data, (void)size, (void)timeout, (void)err;
    return STATUS_OK;
}

static void scripted_close(struct byte_link *link)
{
    (void)link;
}

static struct scripted_server scripted_server(const uint8_t *data, size_t size, uint8_t separator)
{
    static const struct byte_link_operations operations = {scripted_read, scripted_write,
                                                           scripted_close};
    return (struct scripted_server){{&operations, "script"}, data, size, separator};
}

static void scripted_take_sample(struct link *link)
{
    struct error err;
    enum core_state state;
    struct registers registers = {0};
    uint8_t bytes[10];
    if (link->operations->halt(link, &state, &err) != STATUS_OK)
        return;
    link->operations->read_registers(link, LINK_SLOT(link_pc_slot(link)) | 1, &registers, &err);
    link->operations->read(link, 0x1003, bytes, sizeof bytes, &err);
    link->operations->resume(link, &err);
}

#endif
