#include "image/dwarf/line_table.h"

#include "image/dwarf/line_program.h"
#include "image/names.h"

/* Adds the paths that the unit still lacks. A file's may start from its folder, or further out. */
static bool add_paths(struct module *module, const struct line_program *program,
                      const char *compilation_folder, struct line_unit *unit)
{
    struct buffer joined = {0};
    bool fits = true;
    while (fits && unit->files.count < program->files.count) {
        const struct line_file *file = &program->files.items[unit->files.count];
        const char *parts[] = {compilation_folder, file->folder, file->name};
        buffer_truncate(&joined, 0);
        for (size_t i = 0; file->name && i < ARRAY_COUNT(parts); i++) {
            if (names_path_is_absolute(parts[i]))
                buffer_truncate(&joined, 0);
            buffer_repeat(&joined, '/', joined.size > 0);
            buffer_string(&joined, parts[i]);
        }
        const char *path =
            file->name ? names_for_path(module->strings, buffer_text(&joined)) : NULL;
        fits = !joined.failed && (path || !file->name) && vector_push(&unit->files, path);
    }
    buffer_free(&joined);
    return fits;
}

const char *line_unit_file(const struct line_unit *unit, uint64_t number)
{
    return number < unit->files.count ? unit->files.items[number] : NULL;
}

/* Makes a sequence of the rows from `first` on, or drops them. */
static bool end_sequence(struct line_table *table, const struct module *module,
                         struct line_unit *unit, size_t first, uint64_t end)
{
    uint64_t start = first < table->rows.count ? table->rows.items[first].address : end;
    if (start == 0 && end > unit->discarded_end)
        unit->discarded_end = end;
    const struct section *section = module_section_at(module, start);
    if (start >= end || !section || !section->code) {
        table->rows.count = first;
        return true;
    }
    struct line_sequence sequence = {start, end, first, table->rows.count - first, unit->number};
    return vector_push(&table->sequences, sequence);
}

/* Of several rows for one address, the last describes the instruction. */
static bool add_row(struct line_table *table, size_t first, struct line_row row)
{
    if (table->rows.count > first) {
        struct line_row *last = &table->rows.items[table->rows.count - 1];
        if (row.address == last->address)
            *last = row;
        if (row.address <= last->address || (row.line == last->line && row.file == last->file &&
                                             row.discriminator == last->discriminator))
            return true;
    }
    return vector_push(&table->rows, row);
}

static bool read_rows(struct line_table *table, struct module *module, struct line_program *program,
                      const char *compilation_folder, struct line_unit *unit)
{
    size_t first = table->rows.count;
    bool fits = add_paths(module, program, compilation_folder, unit);
    for (struct line_registers at; fits && line_program_next(program, &at);) {
        if (unit->files.count < program->files.count)
            fits = add_paths(module, program, compilation_folder, unit);
        struct line_row row = {at.address & module->code_mask, line_unit_file(unit, at.file),
                               at.line, at.discriminator};
        fits = fits && (at.ends_sequence ? end_sequence(table, module, unit, first, row.address)
                                         : add_row(table, first, row));
        if (at.ends_sequence)
            first = table->rows.count;
    }
    table->rows.count = first;
    return fits && !program->out_of_memory;
}

void line_table_read_unit(struct line_table *table, struct module *module, struct dwarf_file *file,
                          Dwarf_Die root, struct line_unit *unit)
{
    struct dwarf_value offset = dwarf_value_of(file, root, DW_AT_stmt_list);
    if (offset.kind == VALUE_ABSENT)
        return;
    struct line_program program;
    line_program_open(&program, &file->sections, offset.number);
    const char *folder = dwarf_text_of(file, root, DW_AT_comp_dir);
    folder = folder ? folder : program.compilation_folder;
    dwarf_fits(file, read_rows(table, module, &program, folder ? folder : "", unit));
    file->damaged |= program.damaged;
    line_program_close(&program);
}

/* How unlike the code at 0 a sequence that starts there is; UINT64_MAX if it cannot be that. */
static uint64_t mismatch(const struct line_table *table, const struct line_sequence *sequence,
                         const struct code_at_zero *zero, uint64_t next_start)
{
    if (!zero->size || sequence->end > next_start)
        return UINT64_MAX;
    /* Assembly has no entry to go by, but only padding can lie between it and the next code. */
    if (zero->unit == MAP_NONE)
        return sequence->end + 16 > zero->size ? next_start - sequence->end : UINT64_MAX;
    if (sequence->unit != zero->unit || sequence->end < zero->size)
        return UINT64_MAX;
    uint32_t nearest = UINT32_MAX;
    for (size_t i = 0; i < sequence->count; i++) {
        uint32_t after = table->rows.items[sequence->first + i].line - zero->declared_line;
        nearest = after < nearest ? after : nearest;
    }
    return map_pack(sequence->end != zero->size, nearest);
}

static const struct line_sequence *live_sequence_at_zero(const struct line_table *table,
                                                         const struct code_at_zero *zero)
{
    const struct line_sequence *sequences = table->sequences.items;
    uint64_t next_start = UINT64_MAX;
    for (size_t i = 0; i < table->sequences.count; i++)
        if (sequences[i].start && sequences[i].start < next_start)
            next_start = sequences[i].start;

    const struct line_sequence *best = NULL;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < table->sequences.count; i++) {
        uint64_t score =
            sequences[i].start ? UINT64_MAX : mismatch(table, &sequences[i], zero, next_start);
        if (score < least) {
            least = score;
            best = &sequences[i];
        }
    }
    return best;
}

bool line_table_finish(struct line_table *table, const struct code_at_zero *zero)
{
    const struct line_sequence *at_zero = live_sequence_at_zero(table, zero);
    for (size_t i = 0; i < table->sequences.count; i++) {
        const struct line_sequence *sequence = &table->sequences.items[i];
        /* Counted down, so that of a C++ function's copies the first wins, as in the linker. */
        struct span span = {sequence->start, sequence->end,
                            (uint32_t)(table->sequences.count - 1 - i)};
        if ((sequence->start || sequence == at_zero) && !vector_push(&table->spans.list, span))
            return false;
    }
    return spans_flatten(&table->spans);
}

const struct line_sequence *line_table_sequence_at(const struct line_table *table, uint64_t address)
{
    uint32_t index = spans_find(&table->spans, address);
    return index == MAP_NONE ? NULL : &table->sequences.items[table->sequences.count - 1 - index];
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
    const struct line_sequence *sequence = line_table_sequence_at(table, address);
    if (!sequence)
        return NULL;
    const struct line_row *rows = &table->rows.items[sequence->first];
    return &rows[count_up_to(rows, sequence->count, sizeof *rows, address) - 1];
}

void line_table_free(struct line_table *table)
{
    vector_free(&table->rows);
    vector_free(&table->sequences);
    vector_free(&table->spans.list);
}
