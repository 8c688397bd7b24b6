/* Reads the symbol table, and works out from it where each function starts and ends. */
#include "image/loader.h"

#include "image/names.h"

#include <gelf.h>
#include <limits.h>
#include <string.h>

struct symbol_reader {
    struct module *module;
    struct map sections; /* From a section's number to its place in the module's list. */
    const char *file;
};

/* Arm and RISC-V mark code and data with symbols such as $t, $d.1 and $xrv32i2p0. */
static bool is_mapping_symbol(const char *name)
{
    return name[0] == '$' && name[1] && strchr("atdx", name[1]) &&
           (!name[2] || name[2] == '.' || name[1] == 'x');
}

static bool add_mark(struct module *module, uint64_t address, enum code_mark_kind kind)
{
    return vector_push(&module->marks, ((struct code_mark){address, kind}));
}

static struct symbol describe(const struct symbol_reader *reader, const GElf_Sym *entry,
                              const char *name, const struct section *section)
{
    const struct module *module = reader->module;
    const struct cpu *cpu = module->info.cpu;
    int type = GELF_ST_TYPE(entry->st_info);
    int binding = GELF_ST_BIND(entry->st_info);
    struct symbol symbol = {
        .address = entry->st_value,
        .size = entry->st_size,
        .name = name + (cpu && cpu->symbol_prefix && name[0] == cpu->symbol_prefix && name[1]),
        .file = binding == STB_LOCAL ? reader->file : NULL,
        .section_end = section ? section->end : entry->st_value + entry->st_size,
        .kind = SYMBOL_DATA,
        .binding = binding == STB_LOCAL  ? BINDING_LOCAL
                   : binding == STB_WEAK ? BINDING_WEAK
                                         : BINDING_GLOBAL,
    };
    if (type == STT_FUNC)
        symbol.kind = SYMBOL_FUNCTION;
    else if (type == STT_NOTYPE && section && section->code && symbol.address >= section->start)
        symbol.kind = SYMBOL_LABEL;
    if (symbol.kind == SYMBOL_FUNCTION)
        symbol.address &= module->code_mask;
    return symbol;
}

static bool add_symbol(struct symbol_reader *reader, const GElf_Sym *entry, const char *name)
{
    struct module *module = reader->module;
    int type = GELF_ST_TYPE(entry->st_info);
    if (type == STT_FILE)
        reader->file = name[0] ? name : NULL;
    if (type > STT_FUNC || !name[0] || entry->st_shndx == SHN_UNDEF || strncmp(name, ".L", 2) == 0)
        return true;

    uint32_t place = map_get(&reader->sections, entry->st_shndx, 0);
    struct section *section = place == MAP_NONE ? NULL : &module->sections.items[place];
    if (!section && entry->st_shndx != SHN_ABS)
        return true;
    if (is_mapping_symbol(name))
        return add_mark(module, entry->st_value,
                        name[1] == 'd'   ? MARK_DATA
                        : name[1] == 't' ? MARK_ODD_CODE
                                         : MARK_CODE);

    if (type == STT_FUNC && section) {
        /* Code that is to run from RAM is often put in a section that is marked as data. */
        section->code = true;
        uint64_t address = entry->st_value & module->code_mask;
        if (!add_mark(module, address, address != entry->st_value ? MARK_ODD_CODE : MARK_CODE))
            return false;
    }
    return vector_push(&module->symbols, describe(reader, entry, name, section));
}

static enum status read_table(struct module *module, Elf_Scn *table, size_t names,
                              struct error *err)
{
    Elf_Data *data = elf_getdata(table, NULL);
    if (!data)
        return error_set(err, "cannot read the symbols of %s: %s", module->info.path,
                         elf_errmsg(-1));

    struct symbol_reader reader = {.module = module};
    bool fits = true;
    for (size_t i = 0; fits && i < module->sections.count; i++)
        fits = map_put(&reader.sections, module->sections.items[i].number, 0, (uint32_t)i);
    GElf_Sym entry;
    for (int i = 1; fits && i < INT_MAX && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(module->elf, names, entry.st_name);
        fits = !name || add_symbol(&reader, &entry, name);
    }
    map_free(&reader.sections);
    return fits ? STATUS_OK : error_no_memory(err);
}

/* By address, and at one address the best name first. */
static int compare_symbols(const void *one, const void *other)
{
    const struct symbol *left = one;
    const struct symbol *right = other;
    if (left->address != right->address)
        return COMPARE(left->address, right->address);
    if (!left->size != !right->size)
        return left->size ? -1 : 1;
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    if (left->binding != right->binding)
        return COMPARE(left->binding, right->binding);
    int underscores = COMPARE(strspn(left->name, "_"), strspn(right->name, "_"));
    return underscores ? underscores : strcmp(left->name, right->name);
}

static int compare_marks(const void *one, const void *other)
{
    const struct code_mark *left = one;
    const struct code_mark *right = other;
    if (left->address != right->address)
        return COMPARE(left->address, right->address);
    return COMPARE(right->kind, left->kind);
}

static bool marked_as_data(const struct module *module, uint64_t address)
{
    size_t count = vector_count_up_to(&module->marks, address);
    return count && module->marks.items[count - 1].kind == MARK_DATA;
}

/*
 * A function with no size runs up to the next symbol. Labels inside a function do not split it:
 * neither any label in a sized one, nor a local label in one with no size.
 */
static bool find_functions(struct module *module)
{
    uint64_t covered = 0;
    struct module_function *open = NULL;
    if (!vector_reserve(&module->functions, module->symbols.count))
        return false;

    for (size_t i = 0; i < module->symbols.count; i++) {
        const struct symbol *symbol = &module->symbols.items[i];
        if ((i && symbol[-1].address == symbol->address) || symbol->address >= symbol->section_end)
            continue;
        bool in_open = open && symbol->address < open->end;
        bool label = symbol->kind == SYMBOL_LABEL && !symbol->size;
        if (label && (symbol->address < covered || (in_open && symbol->binding == BINDING_LOCAL)))
            continue;
        if (in_open)
            open->end = symbol->address;
        open = NULL;
        if (symbol->kind == SYMBOL_DATA || (label && marked_as_data(module, symbol->address)))
            continue;

        uint64_t limit = symbol->address < covered && !symbol->size ? covered : symbol->section_end;
        bool sized = symbol->size && symbol->size <= limit - symbol->address;
        struct module_function *function = &module->functions.items[module->functions.count++];
        *function = (struct module_function){
            symbol->address, sized ? symbol->address + symbol->size : limit, symbol, symbol->file};
        if (!sized)
            open = function;
        else if (function->end > covered)
            covered = function->end;
    }
    return true;
}

static uint32_t stem_number(struct module *module, const struct module_function *function)
{
    const char *name = function->symbol->name;
    return strings_add_sized(module->strings, name, names_stem_length(name));
}

static bool is_clone(const struct module_function *function)
{
    return function->symbol->name[names_stem_length(function->symbol->name)] != '\0';
}

/* The clones of a global function are local symbols, and yet belong to no file of their own. */
static bool join_clones_to_globals(struct module *module)
{
    struct map originals = {0};
    bool fits = true;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; fits && i < module->functions.count; i++) {
            struct module_function *function = &module->functions.items[i];
            if (is_clone(function) != (pass == 1))
                continue;
            uint32_t stem = stem_number(module, function);
            uintptr_t file = (uintptr_t)function->file;
            fits = stem != MAP_NONE && (pass == 1 || map_put(&originals, stem, file, 1));
            if (map_get(&originals, stem, file) == MAP_NONE &&
                map_get(&originals, stem, 0) != MAP_NONE)
                function->file = NULL;
        }
    }
    map_free(&originals);
    return fits;
}

static bool index_functions(struct module *module)
{
    for (size_t i = 0; i < module->functions.count; i++) {
        struct module_function *function = &module->functions.items[i];
        struct span span = {function->start, function->end, (uint32_t)i};
        if (function->file && !(function->file = strings_keep(module->strings, function->file)))
            return false;
        if (!vector_push(&module->function_spans.list, span))
            return false;
    }
    return spans_flatten(&module->function_spans);
}

enum status module_read_symbols(struct module *module, struct error *err)
{
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(module->elf, at)) && gelf_getshdr(at, &header);) {
        if (header.sh_type != SHT_SYMTAB)
            continue;
        enum status status = read_table(module, at, header.sh_link, err);
        if (status != STATUS_OK)
            return status;
        break;
    }
    vector_sort(&module->symbols, compare_symbols);
    vector_sort(&module->marks, compare_marks);
    if (!find_functions(module) || !index_functions(module) || !join_clones_to_globals(module))
        return error_no_memory(err);
    if (!module->functions.count)
        return error_set(err,
                         "%s has been stripped: it has no function symbols; give the file as it "
                         "was before strip, or link without -s",
                         module->info.path);
    return STATUS_OK;
}

struct module_function *module_function_at(const struct module *module, uint64_t address)
{
    uint32_t index = spans_find(&module->function_spans, address);
    return index == MAP_NONE ? NULL : &module->functions.items[index];
}

const struct symbol *module_find_symbol(const struct module *module, const char *name)
{
    static const char renamed_by_lto[] = ".lto_priv.";
    size_t length = strlen(name);
    const struct symbol *local = NULL;
    for (size_t i = 0; i < module->symbols.count; i++) {
        const struct symbol *symbol = &module->symbols.items[i];
        if (strncmp(symbol->name, name, length) != 0)
            continue;
        const char *rest = symbol->name + length;
        if (!*rest && symbol->binding != BINDING_LOCAL)
            return symbol;
        if (!local && (!*rest || strncmp(rest, renamed_by_lto, sizeof renamed_by_lto - 1) == 0))
            local = symbol;
    }
    return local;
}
