#include "image/elf_file.h"

#include "image/image.h"
#include "os/file.h"

#include <gelf.h>
#include <inttypes.h>
#include <string.h>

enum {
    START_SIZE = 16,   /* Enough to tell what kind of file it is. */
    COMPRESS_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack. */
    MEBIBYTE = 1024 * 1024,
};

static bool starts_as_elf(const uint8_t *data, size_t size)
{
    return size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0;
}

static enum status read_content(struct input *input, uint64_t size, struct buffer *content,
                                struct error *err)
{
    const uint8_t *start;
    size_t start_size;
    enum status status = input_peek(input, START_SIZE, &start, &start_size, err);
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
    if (status == STATUS_OK)
        elf_file_parse(file);
    return status;
}

void elf_file_parse(struct elf_file *file)
{
    uint8_t *data = file->content.data;
    if (file->content.size < sizeof(Elf64_Ehdr) || !starts_as_elf(data, file->content.size))
        return;
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)data, file->content.size);
    file->big_endian = data[EI_DATA] == ELFDATA2MSB;
    file->address_size = data[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    buffer_free(&file->content);
    *file = (struct elf_file){0};
}

/* The older way to compress .debug_info renames it .zdebug_info. */
static bool is_compressed_name(const char *found, const char *name)
{
    return strncmp(found, ".z", 2) == 0 && strcmp(found + 2, name + 1) == 0;
}

/* Gives the name of the method on failure. */
static const char *decompress(Elf_Scn *section, const GElf_Shdr *header, bool renamed)
{
    GElf_Chdr compression;
    if (renamed)
        return elf_compress_gnu(section, 0, 0) < 0 ? "zlib" : NULL;
    if (!(header->sh_flags & SHF_COMPRESSED) || elf_compress(section, 0, 0) >= 0)
        return NULL;
    bool zstd = gelf_getchdr(section, &compression) && compression.ch_type == COMPRESS_ZSTD;
    return zstd ? "zstd" : "zlib";
}

struct elf_section elf_file_section(const struct elf_file *file, const char *name)
{
    struct elf_section result = {cursor_over(NULL, 0, file->big_endian)};
    size_t names;
    GElf_Shdr header;
    if (!file->elf || elf_getshdrstrndx(file->elf, &names) != 0)
        return result;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at)) && gelf_getshdr(at, &header);) {
        const char *found = elf_strptr(file->elf, names, header.sh_name);
        bool renamed = found && is_compressed_name(found, name);
        if (!(renamed || (found && strcmp(found, name) == 0)) || header.sh_type == SHT_NOBITS)
            continue;
        result.address = header.sh_addr;
        result.failed_compression = decompress(at, &header, renamed);
        const Elf_Data *data = result.failed_compression ? NULL : elf_getdata(at, NULL);
        if (data && data->d_buf)
            result.bytes = cursor_over(data->d_buf, data->d_size, file->big_endian);
    }
    return result;
}
