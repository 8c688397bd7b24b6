#include "link/link.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "cpu/cpu.h"

bool link_has_core(const struct link *link, unsigned core)
{
    return core < link->core_count && link->operations->select_core &&
           !(core < 64 && link->absent_cores >> core & 1);
}

enum status link_read_word(struct link *link, uint64_t address, uint32_t *word, struct error *err)
{
    uint8_t bytes[sizeof *word] = {0};
    enum status status = link->operations->read(link, address, bytes, sizeof bytes, err);
    *word = (uint32_t)bytes_load(bytes, sizeof bytes, link->settings.big_endian);
    return status;
}

enum status link_write_word(struct link *link, uint64_t address, uint32_t word, struct error *err)
{
    uint8_t bytes[sizeof word];
    bytes_store(bytes, word, sizeof bytes, link->settings.big_endian);
    return link->operations->write(link, address, bytes, sizeof bytes, err);
}

enum status link_read_repeated(struct link *link, uint32_t address, uint32_t *words, size_t count,
                               struct error *err)
{
    if (link->operations->read_repeated)
        return link->operations->read_repeated(link, address, words, count, err);
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < count; i++)
        status = link_read_word(link, address, &words[i], err);
    return status;
}

void link_log(struct link *link, const void *data, size_t size)
{
    if (link->settings.log && size)
        link->settings.log(link->settings.log_context, data, size);
}

enum status link_log_memory(struct link *link, uint64_t address, size_t size, struct error *err)
{
    uint8_t text[LINK_MAX_CONSOLE_WRITE];
    enum status status = link->operations->read(link, address, text, size, err);
    if (status == STATUS_OK)
        link_log(link, text, size);
    return status;
}

const struct cpu_debug *link_cpu_debug(const struct link *link)
{
    return cpu_debug_of(link->settings.cpu);
}

unsigned link_pc_slot(const struct link *link)
{
    return link->settings.cpu ? link->settings.cpu->pc : 0;
}
