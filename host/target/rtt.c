#include "target/rtt.h"

#include "base/cursor.h"
#include "image/image.h"

#include <string.h>

static const char pointer_symbol[] = "fwprof_rtt_control";
static const char block_id[] = "SEGGER RTT";
static const char channel_name[] = "fwprof";

enum {
    ID_SIZE = 16,
    HEADER_SIZE = 24,
    DESCRIPTOR_SIZE = 24,
    READ_OFFSET_PLACE = 16,
    MAX_CHANNELS = 32,
    MAX_BUFFER = 16 * 1024 * 1024,
};

struct descriptor {
    uint32_t name;
    uint32_t buffer;
    uint32_t size;
    uint32_t write_offset;
    uint32_t read_offset;
};

bool rtt_prepare(struct rtt *rtt, const struct target *target)
{
    struct image_symbol symbol;
    if (image_info(target->image)->address_size != sizeof(uint32_t) ||
        !image_find_symbol(target->image, pointer_symbol, &symbol))
        return false;
    *rtt = (struct rtt){.link = target->link, .pointer = (uint32_t)symbol.address};
    uint32_t offset = target->core * (uint32_t)sizeof(uint32_t);
    rtt->is_per_core = symbol.size > sizeof(uint32_t) && offset < symbol.size;
    rtt->pointer += rtt->is_per_core ? offset : 0;
    return true;
}

static enum status read_descriptor(struct link *link, uint32_t address,
                                   struct descriptor *descriptor, struct error *err)
{
    uint8_t bytes[READ_OFFSET_PLACE + sizeof(uint32_t)] = {0};
    enum status status = link->operations->read(link, address, bytes, sizeof bytes, err);
    struct cursor cursor = cursor_over(bytes, sizeof bytes, link->settings.big_endian);
    descriptor->name = cursor_u32(&cursor);
    descriptor->buffer = cursor_u32(&cursor);
    descriptor->size = cursor_u32(&cursor);
    descriptor->write_offset = cursor_u32(&cursor);
    descriptor->read_offset = cursor_u32(&cursor);
    return status;
}

static bool is_sound(const struct descriptor *descriptor)
{
    return descriptor->name && descriptor->size <= MAX_BUFFER &&
           descriptor->write_offset < descriptor->size &&
           descriptor->read_offset < descriptor->size;
}

static uint32_t waiting(const struct descriptor *descriptor)
{
    return (descriptor->write_offset + descriptor->size - descriptor->read_offset) %
           descriptor->size;
}

static enum status try_channel(struct rtt *rtt, uint32_t address, struct error *err)
{
    struct link *link = rtt->link;
    struct descriptor descriptor;
    char name[sizeof channel_name];
    enum status status = read_descriptor(link, address, &descriptor, err);
    if (status != STATUS_OK || !is_sound(&descriptor))
        return status;
    status = link->operations->read(link, descriptor.name, name, sizeof name, err);
    if (status != STATUS_OK || memcmp(name, channel_name, sizeof name) != 0)
        return status;

    rtt->descriptor = address;
    rtt->buffer = descriptor.buffer;
    rtt->size = descriptor.size;
    /* A buffer that has filled up tells of some earlier time. */
    if (waiting(&descriptor) < descriptor.size - descriptor.size / 4)
        return STATUS_OK;
    return link_write_word(link, address + READ_OFFSET_PLACE, descriptor.write_offset, err);
}

static enum status find_channel(struct rtt *rtt, struct error *err)
{
    struct link *link = rtt->link;
    uint32_t block;
    uint8_t header[HEADER_SIZE];
    enum status status = link_read_word(link, rtt->pointer, &block, err);
    if (status != STATUS_OK || block == 0)
        return status;
    /* Before start-up has run, the pointer is garbage: a read that fails is no failure. */
    status = link->operations->read(link, block, header, sizeof header, err);
    if (status == STATUS_OK && memcmp(header, block_id, sizeof block_id) == 0) {
        uint64_t count = bytes_load(header + ID_SIZE, sizeof(uint32_t), link->settings.big_endian);
        for (uint32_t i = 0; i < count && i < MAX_CHANNELS && !rtt->descriptor && !link->broken;
             i++)
            status = try_channel(rtt, block + HEADER_SIZE + i * DESCRIPTOR_SIZE, err);
    }
    return link->broken ? status : STATUS_OK;
}

enum status rtt_read(struct rtt *rtt, uint8_t *data, size_t size, size_t *got, struct error *err)
{
    struct link *link = rtt->link;
    *got = 0;
    enum status status = rtt->descriptor ? STATUS_OK : find_channel(rtt, err);
    if (status != STATUS_OK || !rtt->descriptor)
        return status;
    struct descriptor now;
    status = read_descriptor(link, rtt->descriptor, &now, err);
    if (status != STATUS_OK)
        return status;
    if (!is_sound(&now) || now.buffer != rtt->buffer || now.size != rtt->size) {
        rtt->descriptor = 0;
        return STATUS_OK;
    }

    size_t count = waiting(&now) < size ? waiting(&now) : size;
    if (count == 0)
        return STATUS_OK;
    size_t first = now.size - now.read_offset < count ? now.size - now.read_offset : count;
    status = link->operations->read(link, now.buffer + now.read_offset, data, first, err);
    if (status == STATUS_OK && first < count)
        status = link->operations->read(link, now.buffer, data + first, count - first, err);
    if (status != STATUS_OK)
        return status;
    *got = count;
    return link_write_word(link, rtt->descriptor + READ_OFFSET_PLACE,
                           (uint32_t)((now.read_offset + count) % now.size), err);
}
