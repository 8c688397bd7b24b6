/*
 * A probe's replies. The input is a run of packets, each after a byte that gives its size. To get
 * past the greeting, an input that starts with an odd byte has the first replies made for it.
 */
#include "fuzz.h"

#include "base/cursor.h"
#include "base/vector.h"
#include "cpu/cpu.h"
#include "link/bytes/bytes.h"
#include "link/dap/dap.h"
#include "link/dap/transport.h"

#include <string.h>

#define WORD(value) (value) & 0xff, (value) >> 8 & 0xff, (value) >> 16 & 0xff, (value) >> 24

static const uint8_t greeting[] = {
    /* clang-format off */
    4, 0x00, 2, 64, 0,  3, 0x00, 1, 4,  3, 0x00, 1, 5, /* Packet size, count and capabilities */
    2, 0x02, 1,  2, 0x11, 0,  2, 0x04, 0,  2, 0x13, 0,  2, 0x12, 0,
    7, 0x05, 2, 1, WORD(0x2ba01477U), /* DPIDR */
    7, 0x05, 2, 1, WORD(0U),
    7, 0x05, 2, 1, WORD(0xf0000000U), /* Power */
    7, 0x05, 2, 1, WORD(0x24770011U), /* IDR */
    7, 0x05, 2, 1, WORD(0x40U),       /* CSW */
    7, 0x05, 4, 1, WORD(0x412fc231U), /* CPUID */
    7, 0x05, 2, 1, WORD(0U),  7, 0x05, 2, 1, WORD(0U),  7, 0x05, 2, 1, WORD(0U), /* No more ports */
    7, 0x05, 5, 1, WORD(1U),          /* DHCSR */
    /* clang-format on */
};

struct script {
    struct dap_transport transport;
    struct cursor greeting, input;
};

static enum status send_nowhere(struct dap_transport *transport, const uint8_t *data, size_t size,
                                struct error *err)
{
    (void)data, (void)err;
    if (size == 0 || size > transport->packet_size)
        abort();
    return STATUS_OK;
}

static enum status next_reply(struct dap_transport *transport, uint8_t *data, size_t *size,
                              struct error *err)
{
    struct script *script = (struct script *)transport;
    struct cursor *source = script->greeting.left ? &script->greeting : &script->input;
    *size = cursor_u8(source);
    const uint8_t *packet = cursor_take(source, *size);
    if (source->failed)
        return error_set(err, "the input ended");
    memcpy(data, packet, *size);
    return STATUS_OK;
}

static void close_nothing(struct dap_transport *transport)
{
    (void)transport;
}

static void read_swo(struct link *link, struct error *err)
{
    struct byte_link *bytes;
    bool overran;
    uint8_t data[40];
    size_t got;
    if (link->operations->open_swo(link, 1000000, &overran, &bytes, err) != STATUS_OK)
        return;
    byte_link_read(bytes, data, sizeof data, &got, 0, err);
    byte_link_close(bytes);
}

static void use(struct link *link, unsigned choice, struct error *err)
{
    uint32_t words[50] = {0};
    uint64_t pc;
    enum core_state state;
    struct registers registers = {0};
    if (choice == 0)
        link->operations->read(link, 0x200003e1, words, sizeof words, err);
    else if (choice == 1)
        link->operations->write(link, 0x200003e1, words, sizeof words, err);
    else if (choice == 2)
        link->operations->read_repeated(link, 0xe000101c, words, ARRAY_COUNT(words), err);
    else if (choice == 3)
        link->operations->sample_pc(link, &pc, &state, err);
    else if (choice == 4)
        link->operations->read_registers(link, UINT64_MAX, &registers, err);
    else
        read_swo(link, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct dap_transport_operations operations = {send_nowhere, next_reply,
                                                               close_nothing};
    struct script script = {{&operations, "the probe", DAP_MIN_PACKET}};
    script.input = cursor_over(data, size, false);
    unsigned mode = cursor_u8(&script.input);
    script.greeting = cursor_over(greeting, mode % 2 ? sizeof greeting : 0, false);

    struct link *link;
    struct error err;
    if (dap_open_over(&script.transport, 4000000, ADI_ANY_AP, &(struct link_settings){0}, &link,
                      &err) != STATUS_OK) {
        if (mode % 2)
            abort();
        return 0;
    }
    for (unsigned i = 0; i < 6 && !link->broken; i++)
        use(link, (mode / 2 + i) % 6, &err);
    link->operations->close(link);
    return 0;
}
