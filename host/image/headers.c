/* Reads an ELF file's headers, and says what is wrong with a file that will not do. */
#include "image/loader.h"

#include "base/cursor.h"
#include "cpu/elf_machines.h"

#include <stdio.h>
#include <string.h>

/* From "Addenda to, and Errata in, the ABI for the Arm Architecture", build attributes. */
enum {
    ARM_TAG_FILE = 1,
    ARM_TAG_CPU_RAW_NAME = 4,
    ARM_TAG_CPU_NAME = 5,
    ARM_TAG_CPU_ARCH_PROFILE = 7,
    ARM_TAG_CONFORMANCE = 67,
};

enum {
    EF_ARM_BE8 = 0x00800000 /* Data is big-endian, and code is not. */
};

static const struct {
    unsigned machine;
    const char *name;
} machine_names[] = {
    {EM_SPARC, "sparc"},     {EM_386, "x86"},         {EM_MIPS, "mips64"},
    {EM_PPC64, "powerpc64"}, {EM_TRICORE, "tricore"}, {EM_X86_64, "x86-64"},
    {EM_AVR, "avr"},         {EM_V850, "v850"},       {EM_OPENRISC, "openrisc"},
    {EM_XTENSA, "xtensa"},   {EM_MSP430, "msp430"},   {EM_ALTERA_NIOS2, "nios2"},
    {EM_RX, "rx"},           {EM_AARCH64, "aarch64"}, {EM_MICROBLAZE, "microblaze"},
    {EM_ARCV2, "arc"},       {EM_RL78, "rl78"},       {EM_CSKY, "csky"},
};

static const char *guess_other_kind(const struct buffer *file)
{
    const char *text = buffer_text(file);
    if (!file->size)
        return " (it is empty)";
    if (text[0] == ':')
        return " (it looks like Intel HEX)";
    if (strncmp(text, "S0", 2) == 0)
        return " (it looks like S-records)";
    if (strncmp(text, "UF2\n", 4) == 0)
        return " (it looks like UF2)";
    if (strncmp(text, "!<arch>", 7) == 0)
        return " (it is a library)";
    return "";
}

static enum status truncated(const struct module *module, struct error *err)
{
    return error_set(err,
                     "%s is truncated (it ends after %zu bytes, and its headers describe more); "
                     "copy or build it again",
                     module->info.path, module->file.content.size);
}

static enum status check_header(const struct module *module, struct error *err)
{
    const struct elf_file *file = &module->file;
    const char *path = module->info.path;
    if (file->state == ELF_FOREIGN)
        return error_set(err, "%s is not an ELF file%s; give the file that the linker wrote", path,
                         guess_other_kind(&file->content));
    if (file->state == ELF_TRUNCATED)
        return truncated(module, err);
    if (file->state == ELF_DAMAGED)
        return error_set(
            err, "cannot read %s as an ELF file: its header is damaged; copy or build it again",
            path);
    if (file->type == ET_REL)
        return error_set(
            err, "%s is an object file, with no addresses yet; give the linked program", path);
    if (file->type != ET_EXEC && file->type != ET_DYN)
        return error_set(err, "%s is not a program (its ELF type is %u); give the linked program",
                         path, file->type);
    return STATUS_OK;
}

static int compare_sections(const void *one, const void *other)
{
    const struct section *left = one;
    const struct section *right = other;
    if (left->start != right->start)
        return COMPARE(left->start, right->start);
    return COMPARE(left->code, right->code);
}

static enum status read_sections(struct module *module, struct error *err)
{
    for (size_t i = 1; i < module->file.sections.count; i++) {
        const struct elf_section_header *header = &module->file.sections.items[i];
        if (header->stored.failed)
            return truncated(module, err);
        if (!(header->flags & (SHF_ALLOC | SHF_EXECINSTR)) || header->flags & SHF_TLS ||
            header->address + header->size <= header->address)
            continue;
        struct section section = {
            .start = header->address,
            .end = header->address + header->size,
            .bytes = header->stored.left ? header->stored.data : NULL,
            .number = i,
            .code = header->flags & SHF_EXECINSTR,
            .writable = header->flags & SHF_WRITE ||
                        elf_file_loads_elsewhere(&module->file, header->address),
        };
        if (!vector_push(&module->sections, section))
            return error_no_memory(err);
    }
    vector_sort(&module->sections, compare_sections);
    return STATUS_OK;
}

/* 'A', 'R' or 'M'; 0 for the cores before those, and -1 where the file does not say. */
static int arm_profile(const struct module *module)
{
    struct cursor cursor = elf_file_section(&module->file, ".ARM.attributes").bytes;
    if (!cursor.left)
        return -1;
    cursor_take(&cursor, 1 + 4); /* The version and the length, before the vendor. */
    cursor_string(&cursor);
    if (cursor_u8(&cursor) != ARM_TAG_FILE)
        return -1;
    cursor_u32(&cursor);
    while (cursor.left && !cursor.failed) {
        uint64_t tag = cursor_varint(&cursor);
        if (tag == ARM_TAG_CPU_ARCH_PROFILE)
            return cursor_u8(&cursor);
        if (tag == ARM_TAG_CPU_RAW_NAME || tag == ARM_TAG_CPU_NAME || tag == ARM_TAG_CONFORMANCE)
            cursor_string(&cursor);
        else if (tag < ARM_TAG_CPU_ARCH_PROFILE)
            cursor_varint(&cursor);
        else
            break;
    }
    return 0;
}

static const char *name_machine(struct module *module, unsigned machine)
{
    for (size_t i = 0; i < ARRAY_COUNT(machine_names); i++)
        if (machine_names[i].machine == machine)
            return machine_names[i].name;
    char name[32];
    snprintf(name, sizeof name, "elf-machine-%u", machine);
    return strings_keep(module->strings, name);
}

static enum status choose_cpu(struct module *module, struct error *err)
{
    const struct elf_file *file = &module->file;
    struct image_info *info = &module->info;
    info->big_endian = file->big_endian;
    info->address_size = file->address_size;

    bool arm = file->machine == EM_ARM;
    int profile = arm ? arm_profile(module) : 0;
    bool m_profile = profile == 'M' || (profile < 0 && file->entry & 1);
    info->cpu = cpu_for_elf(file->machine, info->address_size, m_profile);
    info->cpu_name = info->cpu ? info->cpu->name : name_machine(module, file->machine);

    module->code_mask = info->cpu ? info->cpu->code_mask : UINT64_MAX;
    module->code_big_endian = info->big_endian && !(arm && file->flags & EF_ARM_BE8);
    module->counts_words = file->machine == EM_TI_C2000 || file->machine == EM_DSPIC30F;
    info->entry = file->entry & module->code_mask;
    return info->cpu_name ? STATUS_OK : error_no_memory(err);
}

enum status module_read_headers(struct module *module, struct error *err)
{
    enum status status = check_header(module, err);
    if (status == STATUS_OK)
        status = read_sections(module, err);
    return status == STATUS_OK ? choose_cpu(module, err) : status;
}

const struct section *module_section_at(const struct module *module, uint64_t address)
{
    /* Sections may overlap, where code and data have address spaces of their own. */
    const struct section *found = NULL;
    for (size_t i = vector_count_up_to(&module->sections, address); i-- > 0;) {
        const struct section *section = &module->sections.items[i];
        if (address < section->end && section->code)
            return section;
        if (address < section->end && !found)
            found = section;
    }
    return found;
}

const uint8_t *module_bytes(const struct module *module, uint64_t address, size_t size)
{
    const struct section *section = module_section_at(module, address);
    if (!section || !section->bytes || size > section->end - address)
        return NULL;
    return section->bytes + (address - section->start);
}

bool module_load(const struct module *module, uint64_t address, size_t size, uint64_t *value)
{
    const uint8_t *bytes = module_bytes(module, address, size);
    if (bytes)
        *value = bytes_load(bytes, size, module->info.big_endian);
    return bytes != NULL;
}
