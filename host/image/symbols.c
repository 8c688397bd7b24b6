/* Reads the symbol table. */
#include "image/loader.h"

#include <string.h>

enum {
    STT_NOTYPE = 0,
    STT_FUNC = 2,
    STT_FILE = 4,
    STB_LOCAL = 0,
    STB_WEAK = 2,
    SHN_UNDEF = 0,
    SHN_ABS = 0xfff1,
};

struct elf_symbol {
    uint32_t name;
    uint8_t info; /* The binding in the high half, and the type in the low. */
    uint16_t section;
    uint64_t value;
    uint64_t size;
};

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

/* The targets of a compiler's jumps: GNU's and LLVM's, TI's, and IAR's. Some have the type FUNC. */
static bool is_compiler_label(const char *name)
{
    return strncmp(name, ".L", 2) == 0 || strncmp(name, "$C$", 3) == 0 ||
           strncmp(name, "??", 2) == 0;
}

static bool add_mark(struct module *module, const struct section *section, uint64_t address,
                     enum code_mark_kind kind, const char *file)
{
    return vector_push(&module->marks, ((struct code_mark){address, kind, section, file}));
}

static struct symbol describe(const struct symbol_reader *reader, const struct elf_symbol *entry,
                              const char *name, const struct section *section)
{
    const struct module *module = reader->module;
    const struct cpu *cpu = module->info.cpu;
    int type = entry->info & 0xf;
    int binding = entry->info >> 4;
    struct symbol symbol = {
        .address = entry->value,
        .size = entry->size,
        .name = name + (cpu && cpu->symbol_prefix && name[0] == cpu->symbol_prefix && name[1]),
        .file = binding == STB_LOCAL ? reader->file : NULL,
        .section = section,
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

static bool add_symbol(struct symbol_reader *reader, const struct elf_symbol *entry,
                       const char *name)
{
    struct module *module = reader->module;
    int type = entry->info & 0xf;
    if (type == STT_FILE)
        reader->file = name[0] ? name : NULL;
    if (type > STT_FUNC || !name[0] || entry->section == SHN_UNDEF || is_compiler_label(name))
        return true;

    uint32_t place = map_get(&reader->sections, entry->section, 0);
    struct section *section = place == MAP_NONE ? NULL : &module->sections.items[place];
    if (!section && entry->section != SHN_ABS)
        return true;
    if (is_mapping_symbol(name))
        return add_mark(module, section, entry->value,
                        name[1] == 'd'   ? MARK_DATA
                        : name[1] == 't' ? MARK_ODD_CODE
                                         : MARK_CODE,
                        reader->file);

    if (type == STT_FUNC && section) {
        /* Code that is to run from RAM is often put in a section that is marked as data. */
        section->code = true;
        uint64_t address = entry->value & module->code_mask;
        if (!add_mark(module, section, address, address != entry->value ? MARK_ODD_CODE : MARK_CODE,
                      NULL))
            return false;
    }
    return vector_push(&module->symbols, describe(reader, entry, name, section));
}

/* strip may renumber the sections, so those of a separate file are known by their addresses. */
static bool number_sections(struct symbol_reader *reader, const struct elf_file *file)
{
    const struct module *module = reader->module;
    for (size_t i = 0; file == &module->file && i < module->sections.count; i++)
        if (!map_put(&reader->sections, module->sections.items[i].number, 0, (uint32_t)i))
            return false;
    for (size_t number = 1; file != &module->file && number < file->sections.count; number++) {
        const struct elf_section_header *header = &file->sections.items[number];
        for (size_t i = vector_count_up_to(&module->sections, header->address);
             header->flags & SHF_ALLOC && i-- > 0 &&
             module->sections.items[i].start == header->address;)
            if (module->sections.items[i].end == header->address + header->size &&
                !map_put(&reader->sections, number, 0, (uint32_t)i))
                return false;
    }
    return true;
}

/* False at the end of the table. */
static bool take_symbol(struct cursor *table, unsigned address_size, struct elf_symbol *entry)
{
    entry->name = cursor_u32(table);
    if (address_size == sizeof(uint32_t)) {
        entry->value = cursor_u32(table);
        entry->size = cursor_u32(table);
    }
    entry->info = cursor_u8(table);
    cursor_u8(table); /* The visibility. */
    entry->section = cursor_u16(table);
    if (address_size != sizeof(uint32_t)) {
        entry->value = cursor_uint(table, address_size);
        entry->size = cursor_uint(table, address_size);
    }
    return !table->failed;
}

static enum status read_table(struct module *module, const struct elf_file *file,
                              const struct elf_section_header *header, struct error *err)
{
    struct cursor table = header->stored;
    if (table.failed)
        return error_set(err, "cannot read the symbols of %s: their file is truncated",
                         module->info.path);

    struct symbol_reader reader = {.module = module};
    bool fits = number_sections(&reader, file);
    for (struct elf_symbol entry; fits && take_symbol(&table, file->address_size, &entry);) {
        const char *name = elf_file_string(file, header->link, entry.name);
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

const struct code_mark *module_mark_at(const struct module *module, const struct section *section,
                                       uint64_t address)
{
    for (size_t i = vector_count_up_to(&module->marks, address); i-- > 0;) {
        const struct code_mark *mark = &module->marks.items[i];
        if (mark->section == section || !(section && section->overlay))
            return mark;
    }
    return NULL;
}

static enum status read_symbols_of(struct module *module, const struct elf_file *file,
                                   struct error *err)
{
    for (size_t i = 0; i < file->sections.count; i++)
        if (file->sections.items[i].type == SHT_SYMTAB)
            return read_table(module, file, &file->sections.items[i], err);
    return STATUS_OK;
}

enum status module_read_symbols(struct module *module, struct error *err)
{
    enum status status = read_symbols_of(module, &module->debug_file, err);
    if (status == STATUS_OK && !module->symbols.count)
        status = read_symbols_of(module, &module->file, err);
    if (status != STATUS_OK)
        return status;
    vector_sort(&module->symbols, compare_symbols);
    vector_sort(&module->marks, compare_marks);
    return STATUS_OK;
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
