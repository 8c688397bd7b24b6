/* The bytes and sections of an ELF file: a program, or a file of its debug information. */
#ifndef IMAGE_ELF_FILE_H
#define IMAGE_ELF_FILE_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/vector.h"

/* The System V ABI's names. */
enum {
    ET_REL = 1,
    ET_EXEC = 2,
    ET_DYN = 3,

    SHT_PROGBITS = 1,
    SHT_SYMTAB = 2,
    SHT_NOTE = 7,
    SHT_NOBITS = 8,

    SHF_WRITE = 0x1,
    SHF_ALLOC = 0x2,
    SHF_EXECINSTR = 0x4,
    SHF_TLS = 0x400,
    SHF_COMPRESSED = 0x800,
};

enum elf_state {
    ELF_FOREIGN, /* It is another kind of file, or none. */
    ELF_TRUNCATED,
    ELF_DAMAGED,
    ELF_USABLE,
};

struct elf_section_header {
    const char *name; /* Empty where it has none. */
    uint32_t type;
    uint32_t link;
    uint64_t flags;
    uint64_t address;
    uint64_t size;
    /* Its bytes in the file: empty for SHT_NOBITS, and failed where the file ends before them. */
    struct cursor stored;
    uint8_t *expanded; /* Of a compressed one, once it has been asked for. */
    size_t expanded_size;
};

/* All zeros is a closed one. */
struct elf_file {
    struct buffer content;
    enum elf_state state; /* The rest holds only for ELF_USABLE. */
    bool big_endian;
    unsigned address_size;
    unsigned type;
    unsigned machine;
    uint32_t flags;
    uint64_t entry;
    struct cursor segments; /* The program headers. */
    VECTOR(struct elf_section_header) sections;
};

/* A file that is too large is refused unread. Of one that is no ELF, only the start is read. */
enum status elf_file_read(struct elf_file *file, const char *path, struct error *err);
/* Sets the other fields from `content`, as elf_file_read does. Only lack of memory fails it. */
enum status elf_file_parse(struct elf_file *file, struct error *err);
void elf_file_close(struct elf_file *file);

/* From the string table that is the section with that number. Null where there is none. */
const char *elf_file_string(const struct elf_file *file, size_t section, uint64_t offset);
/* Whether what runs at the address is stored at another, from which start-up code copies it. */
bool elf_file_loads_elsewhere(const struct elf_file *file, uint64_t address);

struct elf_section {
    struct cursor bytes; /* Empty where the section is absent, or could not be decompressed. */
    uint64_t address;
    const char *failed_compression; /* Such as "zstd"; else null. */
};

/* The last section of that name, decompressed. Its bytes live as long as the file. */
struct elf_section elf_file_section(const struct elf_file *file, const char *name);

#endif
