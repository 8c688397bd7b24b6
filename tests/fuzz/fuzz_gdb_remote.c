/* A whole GDB session. The first byte picks the CPU, and the rest is what the server says. */
#include "fuzz.h"
#include "link/gdb/gdb.h"
#include "link/gdb/packet.h"
#include "scripted_server.h"

/* The fuzzer would hardly ever get a checksum right, so "#??" stands for the right one. */
static void mend_checksums(struct buffer *script)
{
    static const uint8_t digits[] = "0123456789abcdef";
    uint8_t sum = 0;
    for (size_t i = 0; i + 2 < script->size; i++) {
        uint8_t *place = script->data + i;
        if (memcmp(place, "#??", 3) == 0) {
            place[1] = digits[sum >> 4];
            place[2] = digits[sum & 0xf];
        }
        sum = *place == '$' ? 0 : sum + *place;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    struct link_settings settings = {.cpu = cpu_at(data[0] & 0xf),
                                     .core_given = (data[0] & 0x40) != 0};
    struct buffer script = {0};
    buffer_append(&script, data + 1, size - 1);
    mend_checksums(&script);

    struct scripted_server server = scripted_server(script.data, script.size, '\n');
    struct link *link;
    struct error err;
    if (gdb_open_over(&server.link, &(struct gdb_settings){0}, &settings, &link, &err) ==
        STATUS_OK) {
        scripted_take_sample(link);
        scripted_take_sample(link);
        link->operations->close(link);
    }
    buffer_free(&script);
    return 0;
}
