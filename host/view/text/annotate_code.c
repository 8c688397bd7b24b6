#include "view/text/annotate.h"

#include "os/file.h"

#include <inttypes.h>
#include <string.h>

enum {
    SHORT_FUNCTION = 80, /* Instructions; it is shown whole. */
    CONTEXT_INSTRUCTIONS = 4,
};

/* An instruction, as the function that is annotated sees it. */
struct code_row {
    uint64_t address;
    const char *text;
    struct cost cost;
    struct image_level source; /* Its innermost line. */
    size_t nesting;            /* How deep that is inlined into the function. */
    bool shown;
};

struct code {
    struct disassembly disassembly;
    VECTOR(struct code_row) rows;
    const char *host; /* The function that holds this code, if it is an inlined copy. */
};

static bool is_function(const struct image_level *level, const struct function *function)
{
    bool same_file = level->declared_file && function->file
                         ? strcmp(level->declared_file, function->file) == 0
                         : level->declared_file == function->file;
    return same_file && strcmp(level->name, function->name) == 0;
}

/* Keeps the instructions that belong to the function: all, unless this is an inlined copy. */
static enum status make_rows(struct listing *listing, const struct image_symbol *symbol,
                             struct code *code)
{
    const struct annotation *annotation = listing->annotation;
    const struct function *function = &annotation->profile->functions.items[annotation->function];
    const struct disassembly *all = &code->disassembly;
    for (size_t i = 0; i < all->instructions.count; i++) {
        const struct disassembled *instruction = &all->instructions.items[i];
        uint64_t end = i + 1 < all->instructions.count ? instruction[1].address
                                                       : symbol->address + symbol->size;
        struct image_place place;
        enum status status =
            image_resolve(listing->view->image, instruction->address, &place, listing->err);
        if (status != STATUS_OK)
            return status;
        size_t depth = place.depth;
        while (depth && !is_function(&place.levels[depth - 1], function))
            depth--;
        struct cost cost = annotation_cost(annotation, instruction->address, end);
        if (place.overlaid || (!depth && !cost.total))
            continue;
        if (depth && depth < place.depth)
            code->host = place.levels[place.depth - 1].name;
        struct code_row row = {instruction->address, buffer_text(&all->texts) + instruction->text,
                               cost};
        if (depth) {
            row.source = place.levels[0];
            row.nesting = depth - 1;
        }
        if (!vector_push(&code->rows, row))
            return error_no_memory(listing->err);
    }
    return STATUS_OK;
}

static void choose_rows(struct code *code, bool all)
{
    struct code_row *rows = code->rows.items;
    size_t count = code->rows.count;
    for (size_t i = 0; i < count; i++) {
        rows[i].shown |= all || count <= SHORT_FUNCTION;
        size_t first = i > CONTEXT_INSTRUCTIONS ? i - CONTEXT_INSTRUCTIONS : 0;
        for (size_t near = first;
             rows[i].cost.total && near <= i + CONTEXT_INSTRUCTIONS && near < count; near++)
            rows[near].shown = true;
    }
}

static void write_source_row(struct listing *listing, const struct code_row *row, bool enters)
{
    const struct image_level *source = &row->source;
    const char *text = source_text(listing_open(listing, source->file), source->line);
    buffer_printf(&listing->text, "%s%s:%" PRIu32, row->nesting ? "> " : "",
                  path_base_name(source->file), source->line);
    if (row->nesting && enters)
        buffer_printf(&listing->text, " (inlined %s)", source->name);
    buffer_string(&listing->text, "  ");
    listing_append_source(listing, text ? text + strspn(text, " \t") : NULL);
    listing_row(listing, (struct cost){0}, COLOUR_CYAN);
}

static void write_rows(struct listing *listing, const struct code *code)
{
    const struct code_row *previous = NULL;
    size_t hidden = 0;
    for (size_t i = 0; i < code->rows.count; i++) {
        const struct code_row *row = &code->rows.items[i];
        if (!row->shown) {
            hidden++;
            if (i + 1 < code->rows.count && !row[1].shown)
                continue;
            buffer_printf(&listing->text, "    ... %zu instruction%s", hidden,
                          hidden == 1 ? "" : "s");
            listing_row(listing, (struct cost){0}, COLOUR_DIM);
            hidden = 0;
            previous = NULL;
            continue;
        }
        if (row->source.file && (!previous || previous->source.file != row->source.file ||
                                 previous->source.line != row->source.line))
            write_source_row(listing, row, !previous || previous->source.name != row->source.name);
        buffer_printf(&listing->indentation, "%s %8" PRIx64 "  ", row->nesting ? ">" : " ",
                      row->address);
        buffer_string(&listing->text, row->text);
        listing_row(listing, row->cost, COLOUR_PLAIN);
        previous = row;
    }
}

static void write_symbol(struct listing *listing, const struct image_symbol *symbol, bool alone)
{
    struct code code = {0};
    listing->status =
        disassemble(&listing->view->disassembler, symbol, &code.disassembly, listing->err);
    if (listing->status == STATUS_OK)
        listing->status = make_rows(listing, symbol, &code);
    if (listing->status == STATUS_OK && (code.host || !alone)) {
        buffer_printf(&listing->text, "%s %s", code.host ? "Inlined into" : "In",
                      code.host ? code.host : symbol->name);
        listing_row(
            listing,
            annotation_cost(listing->annotation, symbol->address, symbol->address + symbol->size),
            COLOUR_BOLD);
    }
    if (listing->status == STATUS_OK) {
        choose_rows(&code, listing->view->shows_all);
        write_rows(listing, &code);
    }
    disassembly_free(&code.disassembly);
    vector_free(&code.rows);
}

enum status annotate_code(struct buffer *out, struct annotate_view *view,
                          const struct annotation *annotation, struct error *err)
{
    struct listing listing;
    listing_begin(&listing, view, annotation, "   Address  Instruction", err);
    struct image_symbol symbol = {0};
    for (size_t i = 0; i < annotation->addresses.count && listing.status == STATUS_OK; i++) {
        const struct annotated_address *at = &annotation->addresses.items[i];
        if (at->address - symbol.address < symbol.size)
            continue;
        if (symbol.size)
            table_gap(&listing.table);
        if (!image_function_at(view->image, at->address, &symbol)) {
            listing.status =
                error_set(err,
                          "%s has no code at 0x%" PRIx64
                          "; give the ELF that has with --extra-elf, or pass --source-only",
                          image_info(view->image)->path, at->address);
            break;
        }
        struct cost cost =
            annotation_cost(annotation, symbol.address, symbol.address + symbol.size);
        write_symbol(&listing, &symbol, cost.total == annotation->cost.total);
    }
    return listing_finish(&listing, out);
}
