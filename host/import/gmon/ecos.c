#include "import/gmon/ecos.h"

#include "import/gmon/gmon.h"

#include <string.h>

enum {
    TAG_HISTOGRAM,
    TAG_ARC,
};

bool ecos_is_dump(const uint8_t *data, size_t size)
{
    return size >= sizeof ECOS_DUMP_MARK &&
           memcmp(data, ECOS_DUMP_MARK, sizeof ECOS_DUMP_MARK) == 0;
}

static void copy(struct buffer *to, struct cursor *from, size_t size)
{
    const uint8_t *data = cursor_take(from, size);
    if (data)
        buffer_append(to, data, size);
}

/* The package keeps the parts of a gmon.out as they are, apart from the tags and the arcs' links.
 */
static enum status assemble(struct buffer *gmon, struct cursor *dump, unsigned word,
                            bool *overflowed, size_t *arcs, struct error *err)
{
    cursor_take(dump, sizeof ECOS_DUMP_MARK);
    copy(gmon, dump, ECOS_FILE_HEADER_SIZE);
    buffer_u8(gmon, TAG_HISTOGRAM);
    struct cursor header = *dump;
    cursor_take(&header, ECOS_BIN_COUNT_AT(word));
    copy(gmon, dump, ECOS_HISTOGRAM_HEADER_SIZE(word) + cursor_u32(&header) * ECOS_BIN_SIZE);
    *overflowed = dump->left && cursor_u8(dump);
    while (dump->left && !dump->failed) {
        cursor_take(dump, ECOS_ARC_RECORD_AT);
        ++*arcs;
        buffer_u8(gmon, TAG_ARC);
        copy(gmon, dump, ECOS_ARC_SIZE(word) - ECOS_ARC_RECORD_AT);
    }
    return dump->failed ? error_set(err, "the eCos tables are cut short")
                        : buffer_status(gmon, err);
}

enum status ecos_decode(const uint8_t *data, size_t size, struct sink *sink, struct error *err)
{
    struct cursor dump = cursor_over(data, size, sink->meta->big_endian);
    struct buffer gmon = {0};
    struct input input = {0};
    struct import import = {&input, sink};
    bool overflowed = false;
    size_t arcs = 0;
    enum status status = assemble(&gmon, &dump, sink->meta->address_size, &overflowed, &arcs, err);
    if (status == STATUS_OK)
        status = input_open_memory(&input, "the eCos profile", gmon.data, gmon.size, err);
    if (status == STATUS_OK)
        status = gmon_read(&import, err);
    input_close(&input);
    buffer_free(&gmon);
    if (status == STATUS_OK && sink_is_empty(sink))
        return tables_nothing_since_clear(err);
    if (status != STATUS_OK || !overflowed)
        return status;
    if (sink_loss(sink, UNSTAMPED, LOSS_GAPS, 1, err) != STATUS_OK)
        return STATUS_FAILED;
    return sink_warn(sink, err, "dropped-calls",
                     "the call table overflowed, and eCos does not count what it drops; give it "
                     "%zu bytes or more (twice CYGNUM_PROFILE_CALLGRAPH_ARC_PERCENTAGE)",
                     2 * arcs * ECOS_ARC_SIZE(sink->meta->address_size));
}
