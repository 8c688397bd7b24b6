#include "event/metadata.h"

#include <string.h>

struct core_firmware metadata_firmware_of(const struct capture_metadata *meta, uint8_t core)
{
    for (unsigned i = 0; i < meta->other_count; i++) {
        if (meta->others[i].core == core)
            return meta->others[i];
    }
    return (struct core_firmware){core, 0, meta->cpu, meta->firmware, meta->identity};
}

enum status metadata_add_firmware(struct capture_metadata *meta, struct core_firmware *firmware,
                                  struct error *err)
{
    firmware->space = 0;
    if (strcmp(firmware->identity, meta->identity) == 0)
        return STATUS_OK;
    if (meta->other_count == MAX_CORE_FIRMWARES)
        return error_set(err, "at most %d cores can have an ELF of their own", MAX_CORE_FIRMWARES);
    uint8_t highest = 0;
    for (const struct core_firmware *other = meta->others; other < meta->others + meta->other_count;
         other++) {
        if (strcmp(other->identity, firmware->identity) == 0)
            firmware->space = other->space;
        highest = other->space > highest ? other->space : highest;
    }
    if (!firmware->space)
        firmware->space = (uint8_t)(highest + 1);
    meta->others[meta->other_count++] = *firmware;
    return STATUS_OK;
}
