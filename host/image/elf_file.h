/* The bytes and sections of an ELF file: a program, or a file of its debug information. */
#ifndef IMAGE_ELF_FILE_H
#define IMAGE_ELF_FILE_H

#include "base/buffer.h"
#include "base/cursor.h"

struct Elf;

/* All zeros is a closed one. */
struct elf_file {
    struct buffer content;
    struct Elf *elf; /* Null unless the content is an ELF file. */
    bool big_endian;
    unsigned address_size;
};

/* A file that is too large is refused unread. Of one that is no ELF, only the start is read. */
enum status elf_file_read(struct elf_file *file, const char *path, struct error *err);
/* Sets the other fields from `content`. elf_file_read does so itself. */
void elf_file_parse(struct elf_file *file);
void elf_file_close(struct elf_file *file);

struct elf_section {
    struct cursor bytes; /* Empty where the section is absent, or could not be decompressed. */
    uint64_t address;
    const char *failed_compression; /* Such as "zstd"; else null. */
};

/* The last section of that name, decompressed. Its bytes live as long as the file. */
struct elf_section elf_file_section(const struct elf_file *file, const char *name);

#endif
