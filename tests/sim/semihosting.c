/* As much of Arm semihosting as newlib and the runtime need, for links that serve none. */
#include "chip.h"

#include <string.h>

enum {
    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITEC = 0x03,
    SYS_WRITE0 = 0x04,
    SYS_WRITE = 0x05,
    SYS_ISTTY = 0x09,
    SYS_HEAPINFO = 0x16,
    SYS_EXIT = 0x18,
    SYS_EXIT_EXTENDED = 0x20,
    FIRST_WRITING_MODE = 4,
    CONSOLE_HANDLE = 1,
    HANDLE_COUNT = 16,
};

#define FAILED UINT32_MAX

/* Files are only written, and only in the working folder. */
static uint32_t open_file(struct chip *chip, uint32_t name_at, uint32_t mode, uint32_t length)
{
    char name[256] = "";
    if (length >= sizeof name || uc_mem_read(chip->cpu->core.engine, name_at, name, length))
        return FAILED;
    if (strcmp(name, ":tt") == 0)
        return CONSOLE_HANDLE;
    if (mode < FIRST_WRITING_MODE || strchr(name, '/'))
        return FAILED;
    for (uint32_t handle = CONSOLE_HANDLE + 1; handle < HANDLE_COUNT; handle++) {
        if (!chip->files[handle]) {
            chip->files[handle] = fopen(name, "wb");
            return chip->files[handle] ? handle : FAILED;
        }
    }
    return FAILED;
}

static uint32_t write_file(struct chip *chip, uint32_t handle, uint32_t address, uint32_t size)
{
    FILE *file = handle == CONSOLE_HANDLE ? chip->console : chip->files[handle % HANDLE_COUNT];
    uint32_t byte;
    for (; file && size && bus_read(chip, address++, 1, &byte); size--)
        fputc((int)byte, file);
    if (file)
        fflush(file);
    return size;
}

static uint32_t close_file(struct chip *chip, uint32_t handle)
{
    FILE **file = &chip->files[handle % HANDLE_COUNT];
    if (*file)
        fclose(*file);
    *file = NULL;
    return 0;
}

static uint32_t serve(struct chip *chip, uint32_t operation, uint32_t block)
{
    uint32_t first = bus_word(chip, block);
    switch (operation) {
    case SYS_OPEN:
        return open_file(chip, first, bus_word(chip, block + 4), bus_word(chip, block + 8));
    case SYS_CLOSE:
        return close_file(chip, first);
    case SYS_WRITEC:
        return write_file(chip, CONSOLE_HANDLE, block, 1);
    case SYS_WRITE0:
        for (; bus_word(chip, block) & 0xff; block++)
            write_file(chip, CONSOLE_HANDLE, block, 1);
        return 0;
    case SYS_WRITE:
        return write_file(chip, first, bus_word(chip, block + 4), bus_word(chip, block + 8));
    case SYS_ISTTY:
        return first == CONSOLE_HANDLE;
    case SYS_HEAPINFO:
        return 0;
    case SYS_EXIT:
    case SYS_EXIT_EXTENDED:
        chip->cpu->exited = true;
        return 0;
    default:
        return FAILED;
    }
}

void semihosting_serve(struct chip *chip)
{
    core_set(chip, UC_ARM_REG_R0,
             serve(chip, core_get(chip, UC_ARM_REG_R0), core_get(chip, UC_ARM_REG_R1)));
    chip->cpu->core.pc += 2;
}
