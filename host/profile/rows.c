#include "profile/rows.h"

#include "base/buffer.h"
#include "cpu/cpu.h"
#include "os/file.h"

#include <inttypes.h>
#include <stdio.h>

/* What the first half of a key in `row_index` stands for. */
enum key_kind {
    KEY_NAME,
    KEY_FUNCTION,
    KEY_LINE,
    KEY_FILE,
    KEY_ADDRESS,
    KEY_TASK,
    KEY_TASK_NAME, /* Gives no row, but how many tasks have had that name. */
    KEY_CONTEXT,
    KEY_CORE,
};

struct key {
    uint64_t value;
    enum key_kind kind;
    uint32_t detail;
};

static uint32_t find(const struct summary *summary, struct key key)
{
    return map_get(&summary->row_index, key.value, map_pack(key.kind, key.detail));
}

static bool put(struct summary *summary, struct key key, uint32_t value)
{
    return map_put(&summary->row_index, key.value, map_pack(key.kind, key.detail), value);
}

static uint32_t find_or_add(struct summary *summary, struct key key, struct row row)
{
    uint32_t index = find(summary, key);
    if (index != MAP_NONE || !row.name)
        return index;
    index = (uint32_t)summary->rows.count;
    return vector_push(&summary->rows, row) && put(summary, key, index) ? index : MAP_NONE;
}

/* Null when memory runs out. */
PRINTF_LIKE(2, 3)
static const char *make_name(struct summary *summary, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *name = text.failed ? NULL : strings_keep(&summary->names, buffer_text(&text));
    buffer_free(&text);
    return name;
}

static uint32_t named_row(struct summary *summary, enum row_kind kind, const char *name)
{
    name = strings_keep(&summary->names, name);
    return find_or_add(summary, (struct key){(uintptr_t)name, KEY_NAME, kind},
                       (struct row){.kind = kind, .name = name});
}

uint32_t rows_special(struct summary *summary, const char *name)
{
    return named_row(summary, ROW_SPECIAL, name);
}

const struct source_line *rows_lines_at(const struct summary *summary, uint64_t address,
                                        size_t *depth)
{
    const struct source_line *lines = profile_lines_at(summary->profile, address, depth);
    enum grouping by = summary->options.by;
    if (*depth <= 1 || (summary->options.inlined && by != BY_ADDRESS))
        return lines;
    /* A line, a file or an address is the innermost one; a function is the one with the code. */
    const struct source_line *line = by == BY_FUNCTION ? &lines[*depth - 1] : lines;
    *depth = 1;
    return line;
}

static const char *address_name(struct summary *summary, uint64_t address)
{
    const struct capture_metadata *meta = &summary->profile->meta;
    for (unsigned i = 0; i < meta->other_count; i++) {
        if (meta->others[i].space == metadata_space_of(meta, address))
            return make_name(summary, "0x%" PRIx64 " in %s", metadata_own_address(meta, address),
                             path_base_name(meta->others[i].path));
    }
    return make_name(summary, "0x%" PRIx64, address);
}

static uint32_t address_row(struct summary *summary, uint64_t address)
{
    struct key key = {address, KEY_ADDRESS, 0};
    if (find(summary, key) != MAP_NONE)
        return find(summary, key);
    struct row row = {.name = address_name(summary, address), .function = ROW_UNKNOWN};
    size_t depth;
    const struct source_line *lines = profile_lines_at(summary->profile, address, &depth);
    if (depth > 0) {
        uint32_t function = lines[summary->options.inlined ? 0 : depth - 1].function;
        row.function = summary->profile->functions.items[function].name;
        row.file = lines->file;
        row.line = lines->line;
    }
    return find_or_add(summary, key, row);
}

static uint32_t line_row(struct summary *summary, const struct source_line *line,
                         const struct function *function)
{
    struct key key = {(uintptr_t)line->file, KEY_LINE, line->line};
    if (find(summary, key) != MAP_NONE)
        return find(summary, key);
    const char *name = make_name(summary, "%s:%" PRIu32, line->file, line->line);
    return find_or_add(summary, key,
                       (struct row){ROW_CODE, name, line->file, line->line, function->name});
}

uint32_t rows_code(struct summary *summary, uint64_t address, const struct source_line *line)
{
    enum grouping by = summary->options.by;
    if (by == BY_ADDRESS)
        return address_row(summary, address);
    if (!line)
        return rows_special(summary, ROW_UNKNOWN);

    const struct function *function = &summary->profile->functions.items[line->function];
    if (by == BY_LINE && line->file && line->line)
        return line_row(summary, line, function);
    if (by == BY_FILE) {
        const char *file = line->file ? line->file : function->file;
        return file ? find_or_add(summary, (struct key){(uintptr_t)file, KEY_FILE, 0},
                                  (struct row){.name = file, .file = file})
                    : rows_special(summary, ROW_UNKNOWN);
    }
    /* By line, code with no line is charged to its function as a whole. */
    struct row row = {ROW_CODE, function->name, function->file, by == BY_LINE ? 0 : function->line};
    row.size = by == BY_FUNCTION ? function->size : 0;
    return find_or_add(summary, (struct key){line->function, KEY_FUNCTION, 0}, row);
}

uint32_t rows_task(struct summary *summary, struct sample_context context)
{
    /* Which task happened to run last says nothing of why the core sleeps. */
    if (context.flags & SAMPLE_ASLEEP)
        return named_row(summary, ROW_CONTEXT, ROW_SLEEP);
    if (context.interrupt || !context.task)
        return named_row(summary, ROW_CONTEXT, context.interrupt ? ROW_INTERRUPTS : ROW_NO_TASK);
    struct key key = {context.task, KEY_TASK, 0};
    if (find(summary, key) != MAP_NONE)
        return find(summary, key);

    const char *name = summary->profile->tasks.items[context.task];
    struct key name_key = {(uintptr_t)name, KEY_TASK_NAME, 0};
    uint32_t earlier = find(summary, name_key) + 1;
    if (!put(summary, name_key, earlier))
        return MAP_NONE;
    if (earlier > 0)
        name = make_name(summary, "%s #%" PRIu32, name, earlier + 1);
    struct row row = {ROW_CONTEXT, name,
                      .task = task_details_of(&summary->profile->task_details, context.task),
                      .task_number = context.task};
    return find_or_add(summary, key, row);
}

uint32_t rows_context(struct summary *summary, struct sample_context context)
{
    struct key key = {context.interrupt, KEY_CONTEXT, context.core};
    if (find(summary, key) != MAP_NONE)
        return find(summary, key);
    const struct capture_metadata *meta = &summary->profile->meta;
    char text[64] = "thread";
    if (context.interrupt)
        cpu_interrupt_name(cpu_find(metadata_firmware_of(meta, context.core).cpu),
                           context.interrupt, text, sizeof text);
    const char *name = (context.core && !meta->core_chosen) || summary->cores.count > 1
                           ? make_name(summary, "%s on core %u", text, context.core)
                           : strings_keep(&summary->names, text);
    const char *handler = profile_handler_name(summary->profile, context.core, context.interrupt);
    return find_or_add(
        summary, key,
        (struct row){ROW_CONTEXT, name, .handler = handler && *handler ? handler : NULL});
}

uint32_t rows_core(struct summary *summary, uint8_t core)
{
    struct key key = {core, KEY_CORE, 0};
    if (find(summary, key) != MAP_NONE)
        return find(summary, key);
    struct row row = {ROW_CONTEXT, make_name(summary, "core %u", core), .is_core = true,
                      .core = core,
                      .idle = profile_core_idle_share(summary->profile, &summary->cores, core)};
    return find_or_add(summary, key, row);
}
