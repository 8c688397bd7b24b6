#include "image/elf_file.h"

#include "image/image.h"
#include "os/file.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

enum {
    IDENTITY_SIZE = 16, /* Enough to tell what kind of file it is. */
    LONGEST_HEADER = 64,
    ELFCLASS32 = 1,
    ELFCLASS64 = 2,
    ELFDATA2LSB = 1,
    ELFDATA2MSB = 2,
    SHN_XINDEX = 0xffff,
    PT_LOAD = 1,
    ELFCOMPRESS_ZLIB = 1,
    ELFCOMPRESS_ZSTD = 2,
    /* The best that deflate can do. A header that claims more is damaged. */
    GREATEST_RATIO = 1032,
    MEBIBYTE = 1024 * 1024,
};

static const char magic[] = "\177ELF";

static bool starts_as_elf(const uint8_t *data, size_t size)
{
    return size >= strlen(magic) && memcmp(data, magic, strlen(magic)) == 0;
}

static enum status read_content(struct input *input, uint64_t size, struct buffer *content,
                                struct error *err)
{
    const uint8_t *start;
    size_t start_size;
    enum status status = input_peek(input, IDENTITY_SIZE, &start, &start_size, err);
    if (status != STATUS_OK)
        return status;
    if (!starts_as_elf(start, start_size)) {
        buffer_append(content, start, start_size);
        return buffer_status(content, err);
    }
    if (size > IMAGE_MAX_FILE_SIZE)
        return error_set(err,
                         "%s is too large (%" PRIu64 " MiB, and the limit is %d); shrink it with "
                         "objcopy --compress-debug-sections or --strip-debug",
                         input->name, (size + MEBIBYTE - 1) / MEBIBYTE,
                         IMAGE_MAX_FILE_SIZE / MEBIBYTE);
    return input_read_all(input, IMAGE_MAX_FILE_SIZE, content, err);
}

enum status elf_file_read(struct elf_file *file, const char *path, struct error *err)
{
    struct input input;
    enum status status = input_open(&input, path, err);
    if (status == STATUS_OK)
        status = read_content(&input, file_info_of(path).size, &file->content, err);
    input_close(&input);
    return status == STATUS_OK ? elf_file_parse(file, err) : status;
}

/* It has failed where the file does not hold all of that. */
static struct cursor part_of(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    size_t whole = file->content.size;
    if (offset > whole || size > whole - offset)
        return (struct cursor){.failed = true};
    return cursor_over(file->content.data + offset, (size_t)size, file->big_endian);
}

static size_t section_header_size(const struct elf_file *file)
{
    return 4 * sizeof(uint32_t) + 6 * (size_t)file->address_size;
}

static size_t segment_header_size(const struct elf_file *file)
{
    return 2 * sizeof(uint32_t) + 6 * (size_t)file->address_size;
}

static struct elf_section_header take_section_header(const struct elf_file *file,
                                                     struct cursor *table, uint32_t *name)
{
    struct elf_section_header header = {.name = ""};
    *name = cursor_u32(table);
    header.type = cursor_u32(table);
    header.flags = cursor_uint(table, file->address_size);
    header.address = cursor_uint(table, file->address_size);
    uint64_t offset = cursor_uint(table, file->address_size);
    header.size = cursor_uint(table, file->address_size);
    header.link = cursor_u32(table);
    cursor_take(table, sizeof(uint32_t) + 2 * (size_t)file->address_size);
    /* Section 0 has the type 0, and may hold a count in place of a size. */
    bool is_stored = header.type && header.type != SHT_NOBITS;
    header.stored = part_of(file, is_stored ? offset : 0, is_stored ? header.size : 0);
    return header;
}

static enum status read_section_headers(struct elf_file *file, uint64_t offset, uint64_t count,
                                        size_t names, struct error *err)
{
    /* Numbers too large for the file's header stand in section 0. */
    uint32_t name;
    struct cursor table = part_of(file, offset, section_header_size(file));
    struct elf_section_header first = take_section_header(file, &table, &name);
    count = count ? count : (uint32_t)first.size;
    names = names == SHN_XINDEX ? first.link : names;

    table = part_of(file, offset, count * section_header_size(file));
    if (table.failed) {
        file->state = ELF_TRUNCATED;
        return STATUS_OK;
    }
    for (struct cursor rest = table; rest.left;)
        if (!vector_push(&file->sections, take_section_header(file, &rest, &name)))
            return error_no_memory(err);
    for (size_t i = 0; i < file->sections.count; i++) {
        take_section_header(file, &table, &name);
        const char *text = elf_file_string(file, names, name);
        file->sections.items[i].name = text ? text : "";
    }
    return STATUS_OK;
}

enum status elf_file_parse(struct elf_file *file, struct error *err)
{
    if (!starts_as_elf(file->content.data, file->content.size))
        return STATUS_OK;
    struct cursor header = part_of(file, 0, LONGEST_HEADER);
    cursor_take(&header, strlen(magic));
    uint8_t class = cursor_u8(&header);
    uint8_t order = cursor_u8(&header);
    bool is_known = (class == ELFCLASS32 || class == ELFCLASS64) &&
                    (order == ELFDATA2LSB || order == ELFDATA2MSB);
    file->state = header.failed ? ELF_TRUNCATED : is_known ? ELF_USABLE : ELF_DAMAGED;
    if (file->state != ELF_USABLE)
        return STATUS_OK;
    file->big_endian = order == ELFDATA2MSB;
    file->address_size = class == ELFCLASS64 ? 8 : 4;

    header = part_of(file, IDENTITY_SIZE, LONGEST_HEADER - IDENTITY_SIZE);
    file->type = cursor_u16(&header);
    file->machine = cursor_u16(&header);
    cursor_u32(&header); /* The version. */
    file->entry = cursor_uint(&header, file->address_size);
    uint64_t segments = cursor_uint(&header, file->address_size);
    uint64_t sections = cursor_uint(&header, file->address_size);
    file->flags = cursor_u32(&header);
    cursor_u32(&header); /* The sizes of this header, and of a program header. */
    file->segments = part_of(file, segments, cursor_u16(&header) * segment_header_size(file));
    cursor_u16(&header); /* The size of a section header. */
    uint16_t count = cursor_u16(&header);
    uint16_t names = cursor_u16(&header);
    return sections ? read_section_headers(file, sections, count, names, err) : STATUS_OK;
}

void elf_file_close(struct elf_file *file)
{
    for (size_t i = 0; i < file->sections.count; i++)
        free(file->sections.items[i].expanded);
    vector_free(&file->sections);
    buffer_free(&file->content);
    *file = (struct elf_file){0};
}

const char *elf_file_string(const struct elf_file *file, size_t section, uint64_t offset)
{
    if (section >= file->sections.count)
        return NULL;
    struct cursor table = file->sections.items[section].stored;
    cursor_take(&table, (size_t)offset);
    const char *text = cursor_string(&table);
    return table.failed ? NULL : text;
}

bool elf_file_loads_elsewhere(const struct elf_file *file, uint64_t address)
{
    size_t word = file->address_size;
    for (struct cursor table = file->segments; table.left;) {
        size_t size = segment_header_size(file);
        struct cursor segment = cursor_over(cursor_take(&table, size), size, file->big_endian);
        uint32_t type = cursor_u32(&segment);
        cursor_take(&segment, 2 * word - sizeof type); /* The offset; in 64 bits, flags too. */
        uint64_t runs_at = cursor_uint(&segment, word);
        uint64_t stored_at = cursor_uint(&segment, word);
        cursor_take(&segment, word); /* Its size in the file. */
        if (type == PT_LOAD && address - runs_at < cursor_uint(&segment, word))
            return stored_at != runs_at;
    }
    return false;
}

/* The older way to compress .debug_info renames it .zdebug_info. */
static bool is_compressed_name(const char *found, const char *name)
{
    return strncmp(found, ".z", 2) == 0 && strcmp(found + 2, name + 1) == 0;
}

static bool expand(uint32_t method, struct cursor packed, uint8_t *room, size_t size)
{
    if (method == ELFCOMPRESS_ZSTD)
        return ZSTD_decompress(room, size, packed.data, packed.left) == size;
    uLongf got = (uLongf)size;
    return method == ELFCOMPRESS_ZLIB &&
           uncompress(room, &got, packed.data, (uLong)packed.left) == Z_OK && got == size;
}

/* Gives the name of the method on failure. */
static const char *decompress(const struct elf_file *file, struct elf_section_header *header,
                              bool renamed)
{
    struct cursor packed = header->stored;
    packed.big_endian |= renamed;
    uint32_t method = cursor_u32(&packed);
    /* The older way has "ZLIB" in that place, and then a size of 64 bits. */
    method = renamed ? ELFCOMPRESS_ZLIB : method;
    cursor_take(&packed, renamed ? 0 : file->address_size - sizeof method);
    uint64_t size = cursor_uint(&packed, renamed ? sizeof size : file->address_size);
    cursor_take(&packed, renamed ? 0 : file->address_size); /* The alignment. */

    if (!header->expanded && !packed.failed && size / GREATEST_RATIO <= packed.left) {
        header->expanded = malloc((size_t)size + 1);
        header->expanded_size = (size_t)size;
        if (header->expanded && !expand(method, packed, header->expanded, (size_t)size)) {
            free(header->expanded);
            header->expanded = NULL;
        }
    }
    return header->expanded             ? NULL
           : method == ELFCOMPRESS_ZLIB ? "zlib"
           : method == ELFCOMPRESS_ZSTD ? "zstd"
                                        : "an unknown method";
}

struct elf_section elf_file_section(const struct elf_file *file, const char *name)
{
    struct elf_section result = {cursor_over(NULL, 0, file->big_endian)};
    for (size_t i = file->sections.count; i-- > 0;) {
        struct elf_section_header *header = &file->sections.items[i];
        bool renamed = is_compressed_name(header->name, name);
        if (!(renamed || strcmp(header->name, name) == 0) || !header->stored.left)
            continue;
        result.address = header->address;
        if (!renamed && !(header->flags & SHF_COMPRESSED))
            result.bytes = header->stored;
        else if (!(result.failed_compression = decompress(file, header, renamed)))
            result.bytes = cursor_over(header->expanded, header->expanded_size, file->big_endian);
        break;
    }
    return result;
}
