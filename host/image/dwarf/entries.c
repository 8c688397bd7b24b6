/* Walks the tree of DWARF entries. */
#include "image/dwarf/debug_info.h"

#include "image/dwarf/ranges.h"

#include <string.h>

enum {
    MAX_NESTING = 500
};

struct walk {
    struct debug_info *debug;
    struct dwarf_file *file;
    struct module *module;
    struct line_unit unit;
    struct unit_ranges ranges;
    bool plain_c; /* Its types hold no functions. */
};

/* Where in the tree an entry stands. */
struct position {
    uint32_t container;
    uint32_t scope;
    unsigned nesting;
};

static void add_range(void *context, uint64_t start, uint64_t end)
{
    struct walk *walk = context;
    uint64_t mask = walk->module->code_mask;
    struct span span = {start & mask, end & mask, (uint32_t)walk->debug->scopes.count};
    if (span.start < span.end)
        dwarf_fits(walk->file, vector_push(&walk->debug->scope_spans.list, span));
}

static const char *file_of(struct walk *walk, Dwarf_Die die, Dwarf_Half name)
{
    struct dwarf_value value = dwarf_value_of(walk->file, die, name);
    return value.kind == VALUE_ABSENT ? NULL : line_unit_file(&walk->unit, value.number);
}

/* Gives the new scope's number, or MAP_NONE for an entry with no code. */
static uint32_t add_scope(struct walk *walk, Dwarf_Die die, uint32_t parent)
{
    struct debug_info *debug = walk->debug;
    struct dwarf_file *file = walk->file;
    size_t ranges = debug->scope_spans.list.count;
    unit_ranges_each(&walk->ranges, die, (struct range_sink){walk, add_range});
    /* An inlined function with no code of its own may still hold another's. */
    if (debug->scope_spans.list.count == ranges && parent == MAP_NONE)
        return MAP_NONE;

    struct scope scope = {
        .parent = parent, .unit = walk->unit.number, .discarded_end = walk->unit.discarded_end};
    struct unit *unit = &debug->units.items[walk->unit.number];
    if (parent == MAP_NONE) {
        scope.entry = dwarf_offset_of(file, die);
        if (unit->by_clang && !unit->lists_calls)
            unit->lists_calls = dwarf_has(file, die, DW_AT_call_all_calls) ||
                                dwarf_has(file, die, DW_AT_GNU_all_call_sites);
    } else {
        scope.entry = dwarf_reference_of(file, die, DW_AT_abstract_origin);
        scope.call_file = file_of(walk, die, DW_AT_call_file);
        scope.call_line = (uint32_t)dwarf_number_of(file, die, DW_AT_call_line);
        if (unit->by_clang)
            scope.call_discriminator =
                (uint32_t)dwarf_number_of(file, die, DW_AT_GNU_discriminator);
    }
    if (!dwarf_fits(file, vector_push(&debug->scopes, scope)))
        return MAP_NONE;
    return (uint32_t)debug->scopes.count - 1;
}

static void describe_function(struct walk *walk, Dwarf_Die die, struct declaration *declaration)
{
    struct dwarf_file *file = walk->file;
    declaration->linkage_name = dwarf_text_of(file, die, DW_AT_linkage_name);
    if (!declaration->linkage_name && !walk->plain_c)
        declaration->linkage_name = dwarf_text_of(file, die, DW_AT_MIPS_linkage_name);
    declaration->origin = dwarf_reference_of(file, die, DW_AT_abstract_origin);
    if (!declaration->origin && !walk->plain_c)
        declaration->origin = dwarf_reference_of(file, die, DW_AT_specification);
    declaration->defines = !dwarf_has(file, die, DW_AT_declaration);
    declaration->line = (uint32_t)dwarf_number_of(file, die, DW_AT_decl_line);
    declaration->file = file_of(walk, die, DW_AT_decl_file);
}

static uint32_t add_declaration(struct walk *walk, Dwarf_Die die, unsigned tag, uint32_t container)
{
    struct debug_info *debug = walk->debug;
    struct declaration declaration = {
        .name = dwarf_text_of(walk->file, die, DW_AT_name),
        .container = container,
    };
    if (tag == DW_TAG_subprogram)
        describe_function(walk, die, &declaration);
    else if (!declaration.name)
        declaration.name = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";

    uint32_t number = (uint32_t)debug->declarations.count;
    bool fits = vector_push(&debug->declarations, declaration) &&
                map_put(&debug->declaration_at, dwarf_offset_of(walk->file, die), 0, number);
    return dwarf_fits(walk->file, fits) ? number : MAP_NONE;
}

/* Records an entry, and moves `position` inside it. False where its children do not matter. */
static bool enter(struct walk *walk, Dwarf_Die die, struct position *position)
{
    unsigned tag = dwarf_tag_of(walk->file, die);
    switch (tag) {
    case DW_TAG_subprogram:
        position->container = add_declaration(walk, die, tag, position->container);
        position->scope = add_scope(walk, die, MAP_NONE);
        return !walk->plain_c || position->scope != MAP_NONE;
    case DW_TAG_inlined_subroutine:
        if (position->scope == MAP_NONE)
            return false;
        position->scope = add_scope(walk, die, position->scope);
        return true;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        if (!walk->plain_c)
            position->container = add_declaration(walk, die, tag, position->container);
        return !walk->plain_c;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        return true;
    default:
        return false;
    }
}

static void walk_children(struct walk *walk, Dwarf_Die parent, struct position position)
{
    if (++position.nesting > MAX_NESTING)
        return;
    struct dwarf_file *file = walk->file;
    for (Dwarf_Die die = dwarf_first_child(file, parent); die;
         die = dwarf_next_sibling(file, die)) {
        struct position inside = position;
        if (!file->out_of_memory && enter(walk, die, &inside))
            walk_children(walk, die, inside);
    }
}

static void walk_unit(struct walk *walk, Dwarf_Die root)
{
    struct unit *unit = &walk->debug->units.items[walk->unit.number];
    unit->producer = dwarf_text_of(walk->file, root, DW_AT_producer);
    unit->name = dwarf_text_of(walk->file, root, DW_AT_name);
    unit->folder = dwarf_text_of(walk->file, root, DW_AT_comp_dir);
    unit->by_clang = unit->producer && strstr(unit->producer, "clang ");
    uint64_t language = dwarf_number_of(walk->file, root, DW_AT_language);
    walk->plain_c = language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
                    language == DW_LANG_C11;
    /* An assembler's entries only repeat the symbol table, with every alias. */
    if (language != DW_LANG_Mips_Assembler)
        walk_children(walk, root, (struct position){MAP_NONE, MAP_NONE, 0});
}

static enum status read_unit(struct walk *walk, struct dwarf_file *file, Dwarf_Die root,
                             struct error *err)
{
    struct debug_info *debug = walk->debug;
    walk->unit.files.count = 0;
    walk->unit.discarded_end = 0;
    line_table_read_unit(&debug->lines, walk->module, file, root, &walk->unit);
    if (walk->unit.discarded_end > debug->discarded_end)
        debug->discarded_end = walk->unit.discarded_end;
    walk->file = file;
    walk->ranges = unit_ranges_of(file, root);

    struct split_unit split = {0};
    if (file == &debug->files.main &&
        dwarf_files_find_split(&debug->files, walk->module, root, &split, err) != STATUS_OK)
        return STATUS_FAILED;
    Dwarf_Die split_root = split.file ? dwarf_entry_at(split.file, split.offset) : NULL;
    if (split_root) {
        walk->file = split.file;
        walk->ranges = unit_ranges_of_split(&walk->ranges, root, split.file, split_root);
        walk_unit(walk, split_root);
        dwarf_dealloc_die(split_root);
    } else {
        walk_unit(walk, root);
    }
    return STATUS_OK;
}

enum status debug_info_read_entries(struct module *module, struct dwarf_file *file,
                                    struct error *err)
{
    struct walk walk = {.debug = module->debug, .module = module};
    enum status status = STATUS_OK;
    for (Dwarf_Die root; status == STATUS_OK && !file->out_of_memory &&
                         (root = dwarf_next_unit(file, UNITS_OF_CODE));) {
        walk.unit.number = (uint32_t)module->debug->units.count;
        status = vector_push(&module->debug->units, (struct unit){.version = file->unit.version})
                     ? read_unit(&walk, file, root, err)
                     : error_no_memory(err);
        dwarf_dealloc_die(root);
    }
    vector_free(&walk.unit.files);
    return status;
}
