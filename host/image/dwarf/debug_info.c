/* Tells the entries of live code from those of discarded code, and names them. */
#include "image/dwarf/debug_info.h"

#include "image/names.h"

#include <string.h>

enum {
    MAX_ORIGINS = 8
};

static struct declaration *find_declaration(const struct debug_info *debug, uint64_t offset)
{
    uint32_t number = offset ? map_get(&debug->declaration_at, offset, 0) : MAP_NONE;
    return number == MAP_NONE ? NULL : &debug->declarations.items[number];
}

const struct scope *debug_info_scope_at(const struct debug_info *debug, uint64_t address)
{
    uint32_t index = spans_find(&debug->scope_spans, address);
    return index == MAP_NONE ? NULL : &debug->scopes.items[index];
}

struct declaration *debug_info_declaration_of(const struct debug_info *debug,
                                              const struct scope *scope)
{
    struct declaration *result = find_declaration(debug, scope->entry);
    const struct declaration *origin = result && !result->completed ? result : NULL;
    for (int i = 0; origin && i < MAX_ORIGINS && (origin = find_declaration(debug, origin->origin));
         i++) {
        result->name = result->name ? result->name : origin->name;
        result->linkage_name = result->linkage_name ? result->linkage_name : origin->linkage_name;
        result->file = result->file ? result->file : origin->file;
        result->line = result->line ? result->line : origin->line;
        result->container = origin->container;
    }
    if (result)
        result->completed = true;
    return result && (result->name || result->linkage_name) ? result : NULL;
}

static bool symbol_fits(const char *symbol, const struct declaration *declaration)
{
    size_t length = names_stem_length(symbol);
    const char *name = declaration->linkage_name ? declaration->linkage_name : declaration->name;
    if (names_stem_length(name) == length && strncmp(symbol, name, length) == 0)
        return true;
    if (!names_is_mangled(symbol) || !declaration->name)
        return false;

    /* Constructors and file-static functions in C++ have no exact name here: look for its core. */
    name = declaration->name + (declaration->name[0] == '~');
    length = strcspn(name, "<");
    for (const char *at = symbol; *at; at++)
        if (strncmp(at, name, length) == 0)
            return true;
    return strncmp(name, "operator", strlen("operator")) == 0;
}

static bool has_symbol(const struct module *module, const struct span *range,
                       const struct declaration *declaration)
{
    for (size_t i = vector_count_up_to(&module->symbols, range->start); i-- > 0;) {
        const struct symbol *symbol = &module->symbols.items[i];
        if (symbol->address != range->start)
            break;
        if (symbol->kind == SYMBOL_FUNCTION && symbol->size == range->end - range->start &&
            symbol_fits(symbol->name, declaration))
            return true;
    }
    return false;
}

/*
 * The linker leaves the entries of a discarded section as if it were at 0, where real code may be.
 * There, only a symbol of the same name and size shows that a function is real.
 */
static bool is_live(const struct module *module, const struct span *range,
                    const struct scope *scope)
{
    const struct declaration *declaration = debug_info_declaration_of(module->debug, scope);
    const struct section *section = module_section_at(module, range->start);
    if (!declaration || !section || !section->code)
        return false;
    return (range->start && range->start >= scope->discarded_end) ||
           has_symbol(module, range, declaration);
}

static bool drop_dead_ranges(struct module *module, struct code_at_zero *zero)
{
    struct debug_info *debug = module->debug;
    struct map starts = {0}; /* Of a C++ function's copies, which share an address, one counts. */
    size_t kept = 0;
    bool fits = true;
    for (size_t i = 0; fits && i < debug->scope_spans.list.count; i++) {
        struct span range = debug->scope_spans.list.items[i];
        struct scope *scope = &debug->scopes.items[range.value];
        const struct scope *root = scope;
        while (root->parent != MAP_NONE)
            root = &debug->scopes.items[root->parent];
        if (root == scope) {
            uint64_t end = module_is_overlaid(module, range.start) ? range.end : 0;
            if (map_get(&starts, range.start, end) != MAP_NONE || !is_live(module, &range, scope))
                continue;
            scope->live = true;
            fits = map_put(&starts, range.start, end, 1);
            if (range.start == 0)
                *zero = (struct code_at_zero){
                    scope->unit, debug_info_declaration_of(debug, scope)->line, range.end};
        }
        if (root->live)
            debug->scope_spans.list.items[kept++] = range;
    }
    debug->scope_spans.list.count = kept;
    map_free(&starts);
    return fits;
}

/* Sets the two halves of a declaration's key in `symbol_of`. */
static bool make_key(struct module *module, const struct declaration *declaration, uint64_t key[2])
{
    uint32_t name = strings_add(module->strings, declaration->name);
    key[0] = map_pack(name, declaration->line);
    key[1] = (uintptr_t)declaration->file;
    return name != MAP_NONE;
}

/*
 * GCC gives no linkage name for a C++ function that is local to its file. Its symbol has one, which
 * inlined copies must share.
 */
static bool note_symbols(struct module *module)
{
    struct debug_info *debug = module->debug;
    for (size_t i = 0; i < debug->scope_spans.list.count; i++) {
        const struct span *range = &debug->scope_spans.list.items[i];
        const struct scope *scope = &debug->scopes.items[range->value];
        struct declaration *declaration =
            scope->live ? debug_info_declaration_of(debug, scope) : NULL;
        uint32_t number = spans_find(&module->function_spans, range->start);
        if (!declaration || declaration->linkage_name || number == MAP_NONE)
            continue;
        const char *symbol = module->functions.items[number].symbol->name;
        bool mangled = names_is_mangled(symbol);
        if (!mangled && declaration->container == MAP_NONE)
            continue;
        declaration->linkage_name = mangled ? symbol : declaration->name;
        uint64_t key[2];
        if (!make_key(module, declaration, key) ||
            !map_put(&debug->symbol_of, key[0], key[1], number))
            return false;
    }
    return true;
}

/* GCC places some functions at their prototype in a header, as it does newlib's memmove. */
static void move_to_definitions(struct module *module)
{
    const struct debug_info *debug = module->debug;
    for (size_t i = 0; i < module->functions.count; i++) {
        uint64_t start = module->functions.items[i].start;
        const struct scope *scope = debug_info_scope_at(debug, start);
        struct declaration *declaration =
            scope && scope->live ? debug_info_declaration_of(debug, scope) : NULL;
        const struct line_row *row = line_table_find(&debug->lines, start);
        /* One with an origin shares its place with clones and inlined copies. */
        if (!declaration || declaration->origin || declaration->linkage_name ||
            !declaration->file || !row || !row->file)
            continue;
        const char *suffix = strrchr(declaration->file, '.');
        if (row->file != declaration->file && suffix && strcmp(suffix, ".h") == 0) {
            declaration->file = row->file;
            declaration->line = row->line;
        }
    }
}

static bool shares_address(const struct module *module, size_t index)
{
    const struct symbol *symbol = &module->symbols.items[index];
    return symbol->kind == SYMBOL_FUNCTION && symbol->size &&
           ((index && symbol[-1].address == symbol->address) ||
            (index + 1 < module->symbols.count && symbol[1].address == symbol->address));
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Of the symbols that share an address, finds those whose function has a body in the source. */
static bool find_definitions(struct module *module)
{
    VECTOR(const char *) defined = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < module->debug->declarations.count; i++) {
        const struct declaration *declaration = &module->debug->declarations.items[i];
        if (declaration->defines && declaration->name)
            fits = vector_push(&defined, declaration->name);
    }
    bool sorted = false;
    for (size_t i = 0; fits && defined.count && i < module->symbols.count; i++) {
        struct symbol *symbol = &module->symbols.items[i];
        if (!shares_address(module, i) || names_is_mangled(symbol->name))
            continue;
        if (!sorted)
            vector_sort(&defined, compare_texts);
        sorted = true;
        const char *name = names_for_source(module->strings, symbol->name);
        fits = name != NULL;
        symbol->has_definition =
            fits && bsearch(&name, defined.items, defined.count, sizeof name, compare_texts);
    }
    vector_free(&defined);
    return fits;
}

static bool index_entries(struct module *module)
{
    const struct module_function *first = module_function_at(module, 0);
    struct code_at_zero zero = {MAP_NONE, 0, first ? first->end : 0};
    if (!drop_dead_ranges(module, &zero) || !note_symbols(module) ||
        !spans_flatten(&module->debug->scope_spans) ||
        !line_table_finish(&module->debug->lines, &zero))
        return false;
    move_to_definitions(module);
    return find_definitions(module);
}

enum status debug_info_read(struct module *module, struct error *err)
{
    struct debug_info *debug = calloc(1, sizeof *debug);
    if (!debug)
        return error_no_memory(err);
    module->debug = debug;
    struct dwarf_files *files = &debug->files;
    enum status status = dwarf_files_open(files, module, err);
    if (status == STATUS_OK && files->main.supplement)
        status = debug_info_read_entries(module, files->main.supplement, err);
    if (status == STATUS_OK)
        status = debug_info_read_entries(module, &files->main, err);
    if (status != STATUS_OK)
        return status;
    if (dwarf_files_out_of_memory(files))
        return error_no_memory(err);
    module->info.has_dwarf = debug->lines.sequences.count > 0;
    return index_entries(module) && debug_info_explain(module) ? STATUS_OK : error_no_memory(err);
}

void debug_info_free(struct debug_info *debug)
{
    if (!debug)
        return;
    dwarf_files_close(&debug->files);
    line_table_free(&debug->lines);
    vector_free(&debug->declarations);
    map_free(&debug->declaration_at);
    vector_free(&debug->units);
    vector_free(&debug->scopes);
    vector_free(&debug->scope_spans.list);
    map_free(&debug->symbol_of);
    free(debug);
}

static void append_qualified(const struct debug_info *debug, const struct declaration *declaration,
                             unsigned depth, struct buffer *text)
{
    if (declaration->container != MAP_NONE && depth < MAX_ORIGINS) {
        append_qualified(debug, &debug->declarations.items[declaration->container], depth + 1,
                         text);
        buffer_string(text, text->size && declaration->name ? "::" : "");
    }
    buffer_string(text, declaration->name ? declaration->name : "");
}

static const char *make_source_name(struct module *module, const struct declaration *declaration)
{
    if (declaration->linkage_name)
        return names_for_entry(module->strings, declaration->linkage_name, declaration->name);
    uint64_t key[2];
    if (!make_key(module, declaration, key))
        return NULL;
    uint32_t number = map_get(&module->debug->symbol_of, key[0], key[1]);
    if (number != MAP_NONE)
        return names_for_source(module->strings, module->functions.items[number].symbol->name);

    struct buffer text = {0};
    append_qualified(module->debug, declaration, 0, &text);
    const char *name = text.failed ? NULL : names_for_source(module->strings, buffer_text(&text));
    buffer_free(&text);
    return name;
}

bool debug_info_resolve(struct module *module, uint64_t address, struct image_place *place)
{
    const struct debug_info *debug = module->debug;
    const struct line_row *row = line_table_find(&debug->lines, address);
    const char *file = row ? row->file : NULL;
    uint32_t line = row ? row->line : 0;
    place->depth = 0;
    for (uint32_t at = spans_find(&debug->scope_spans, address); at != MAP_NONE;) {
        const struct scope *scope = &debug->scopes.items[at];
        struct declaration *declaration = debug_info_declaration_of(debug, scope);
        if (declaration) {
            if (!declaration->source_name &&
                !(declaration->source_name = make_source_name(module, declaration)))
                return false;
            if (place->depth == IMAGE_MAX_INLINE_DEPTH)
                memmove(place->levels, place->levels + 1, --place->depth * sizeof *place->levels);
            place->levels[place->depth++] = (struct image_level){
                declaration->source_name, declaration->file, declaration->line, file, line};
        }
        file = scope->call_file;
        line = scope->call_line;
        at = scope->parent;
    }
    return true;
}
