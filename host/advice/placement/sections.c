#include "advice/placement/sections.h"

#include "advice/rule.h"
#include "image/dwarf/debug_info.h"
#include "os/file.h"

#include <string.h>

enum {
    WORD = 4,
    LARGEST_ALIGNMENT = 64,
};

static bool ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) &&
           strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

static void cover(const struct module *module, struct input_section *section, uint64_t start,
                  uint64_t end)
{
    const struct module_function *functions = module->functions.items;
    section->start = start < section->start ? start : section->start;
    section->end = end > section->end ? end : section->end;
    for (; section->first_function && functions[section->first_function - 1].start >= start;
         section->function_count++)
        section->first_function--;
    while (section->first_function + section->function_count < module->functions.count &&
           functions[section->first_function + section->function_count].start < end)
        section->function_count++;
}

/* Arm and RISC-V start each section with a mark, which is a local symbol, and so has a file. */
static const struct code_mark *mark_with_file(const struct module *module, uint64_t address)
{
    for (size_t i = vector_count_up_to(&module->marks, address); i-- > 0;)
        if (module->marks.items[i].file)
            return &module->marks.items[i];
    return NULL;
}

/* For assembly with no DWARF, whose object has one section. */
static void cover_object(const struct module *module, struct input_section *section,
                         const struct code_mark *mark)
{
    const struct code_mark *first = mark;
    const struct code_mark *past = mark;
    for (const struct code_mark *at = mark;
         at-- > module->marks.items && (!at->file || at->file == mark->file);)
        first = at->file ? at : first;
    while (past < module->marks.items + module->marks.count &&
           (!past->file || past->file == mark->file))
        past++;
    uint64_t end = module_section_at(module, section->start)->end;
    if (past < module->marks.items + module->marks.count && past->address < end)
        end = past->address;
    cover(module, section, first->address, end);
}

/* Libraries compile these sources again for each routine, into an object that is named for that. */
static const char *const shared_sources[] = {"*mallocr.c",  "vfprintf.c", "ieee754-*",
                                             "lib1funcs.S", "bpabi*",     NULL};
/* Newlib's, and Arm's libgcc's. Only GNU ld puts the latter in the symbol table. The first counts.
 */
static const char *const objects_of_routines[][2] = {
    {"_malloc_r", "mallocr"},
    {"_free_r", "freer"},
    {"_realloc_r", "reallocr"},
    {"_calloc_r", "callocr"},
    {"_vfprintf_r", "vfprintf"},
    {"_svfprintf_r", "svfprintf"},
    {"_vfiprintf_r", "vfiprintf"},
    {"_svfiprintf_r", "svfiprintf"},
    {"__adddf3", "_arm_addsubdf3"},
    {"__aeabi_ddiv", "_arm_muldivdf3"},
    {"__cmpdf2", "_arm_cmpdf2"},
    {"__aeabi_dcmpun", "_arm_unorddf2"},
    {"__aeabi_d2iz", "_arm_fixdfsi"},
    {"__aeabi_d2uiz", "_arm_fixunsdfsi"},
    {"__aeabi_d2f", "_arm_truncdfsf2"},
    {"__addsf3", "_arm_addsubsf3"},
    {"__aeabi_fdiv", "_arm_muldivsf3"},
    {"__cmpsf2", "_arm_cmpsf2"},
    {"__aeabi_fcmpun", "_arm_unordsf2"},
    {"__aeabi_f2iz", "_arm_fixsfsi"},
    {"__aeabi_f2uiz", "_arm_fixunssfsi"},
    {"__aeabi_idivmod", "_divsi3"},
    {"__aeabi_uidivmod", "_udivsi3"},
    {"__aeabi_ldivmod", "_aeabi_ldivmod"},
    {"__aeabi_uldivmod", "_aeabi_uldivmod"},
    {"__aeabi_dmul", "_arm_muldf3"},
    {"__aeabi_fmul", "_arm_mulsf3"},
};

/* Null where it cannot be told. */
static const char *object_of(const struct module *module, const struct input_section *section,
                             const char *source)
{
    const struct module_function *functions = &module->functions.items[section->first_function];
    /* What GCC calls the units of link-time optimisation, whose objects are temporary. */
    if (!source || strcmp(source, "<artificial>") == 0)
        return NULL;
    if (strcmp(source, "libgcc2.c") == 0)
        return functions->symbol->name + (functions->symbol->name[0] == '_');
    if (!name_is_one_of(source, shared_sources))
        return source;
    for (size_t j = 0; j < ARRAY_COUNT(objects_of_routines); j++)
        for (size_t i = 0; i < section->function_count; i++)
            if (strcmp(functions[i].symbol->name, objects_of_routines[j][0]) == 0)
                return objects_of_routines[j][1];
    return NULL;
}

static void describe_by_unit(const struct module *module, struct input_section *section,
                             const struct line_sequence *sequence, const struct symbol *symbol)
{
    const struct line_table *lines = &module->debug->lines;
    const struct unit *unit = section->unit;
    const char *producer = unit->producer ? unit->producer : "";
    bool lists_options = strncmp(producer, "GNU ", 4) == 0 && strstr(producer, " -");
    bool has_siblings =
        (sequence > lines->sequences.items && sequence[-1].unit == sequence->unit) ||
        (sequence + 1 < lines->sequences.items + lines->sequences.count &&
         sequence[1].unit == sequence->unit);
    bool has_option = lists_options && strstr(producer, " -ffunction-sections");
    section->by_name = section->function_count == 1;
    /* These share a section that the source has named, and the ELF keeps no such name. */
    if (has_option && !section->by_name)
        return;
    /* An inline function of C++ is weak, and has a section of its own in any case. */
    if (section->by_name &&
        (lists_options ? has_option || symbol->binding == BINDING_WEAK : has_siblings))
        return;
    const char *source = unit->name ? path_base_name(unit->name) : NULL;
    bool is_assembly = source && (ends_with(source, ".S") || ends_with(source, ".s"));
    if (!section->object)
        section->object = object_of(module, section, source);
    /* GCC keeps main apart, and assembly may name its one section anything. */
    section->section = section->by_name && strcmp(symbol->name, "main") == 0 && has_siblings
                           ? ".text.startup"
                       : is_assembly && !has_siblings ? ".text*"
                                                      : ".text";
    const char *file = lines->rows.items[sequence->first].file;
    section->lacks_function_sections = (lists_options || !section->by_name) && !is_assembly &&
                                       !(file && evidence_is_library_file(file));
}

struct input_section input_section_of(const struct module *module, size_t function)
{
    const struct module_function *own = &module->functions.items[function];
    struct input_section section = {own->start, own->end, function, 1};
    /* These two are pieced together from the sections .init and .fini of several files. */
    if (name_is_one_of(own->symbol->name, (const char *const[]){"_init", "_fini", NULL}))
        return section;
    const struct code_mark *mark = mark_with_file(module, own->start);
    /* The linker names an object that names no source. */
    const char *object = mark && ends_with(mark->file, ".o") ? mark->file : NULL;
    const struct line_sequence *sequence =
        line_table_sequence_at(&module->debug->lines, own->start);
    if (sequence) {
        cover(module, &section, sequence->start, sequence->end);
        section.unit = &module->debug->units.items[sequence->unit];
        section.object = object;
        describe_by_unit(module, &section, sequence, own->symbol);
        section.object = section.section ? section.object : NULL;
    } else if (object) {
        cover_object(module, &section, mark);
        section.object = object;
        section.section = ".text*";
    } else {
        /* The compiler's own routines have no sections of their own. */
        section.by_name = strncmp(own->symbol->name, "__", 2) != 0;
        if (mark && strcmp(mark->file, "libgcc2.c") == 0)
            section.object = object_of(module, &section, mark->file);
        section.section = ".text";
    }
    return section;
}

uint64_t input_section_room(const struct module *module, const struct input_section *section)
{
    /* Padding before it shows an alignment that is wider than a word. */
    uint64_t gap = 0;
    if (section->first_function)
        gap = section->start - module->functions.items[section->first_function - 1].end;
    uint64_t alignment = WORD;
    while (alignment <= gap && alignment <= LARGEST_ALIGNMENT)
        alignment *= 2;
    if (alignment > LARGEST_ALIGNMENT || section->start % alignment)
        alignment = WORD;
    return (section->end - section->start + WORD - 1) / WORD * WORD + alignment - WORD;
}
