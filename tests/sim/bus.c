/* The memory map: that of the MPS2 board, with more flash where other chips have it. */
#include "chip.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define UART_DATA 0x40004000U
#define FPGA_COUNTER 0x40028018U
#define CORE_NUMBER 0xd0000000U /* As on the RP2040. */
#define BREAKPOINT_UNIT 0xe0002000U
#define SYSTICK 0xe000e010U
#define DFSR 0xe000ed30U
#define DHCSR 0xe000edf0U
#define SYSTEM_CONTROL_SPACE 0xe000e000U

static const struct {
    uint32_t base, size;
} memories[MEMORY_COUNT] = {{0, 0x400000},
                            {0x08000000, 0x200000},
                            {0x10000000, 0x200000},
                            {RAM_BASE, RAM_SIZE},
                            {0x60000000, 0x200000}};

static bool is_device(uint32_t address)
{
    return address - PERIPHERAL_BASE < PERIPHERAL_SIZE || address - PRIVATE_BASE < PRIVATE_SIZE;
}

static bool is_timer(uint32_t address)
{
    return address < PRIVATE_BASE || address - SYSTICK < 16;
}

static bool is_debug(uint32_t address)
{
    return address - BREAKPOINT_UNIT < 0x1000 || address == DFSR || address - DHCSR < 16;
}

static uint32_t read_device_word(struct chip *chip, uint32_t address)
{
    if (address == FPGA_COUNTER)
        return (uint32_t)chip->cpu->now;
    if (is_timer(address))
        return timers_read(chip, address);
    if (is_debug(address))
        return debug_read(chip, address);
    if (address - SYSTEM_CONTROL_SPACE < 0x1000)
        return nvic_read(chip, address);
    return trace_read(chip, address);
}

static uint32_t read_device(struct chip *chip, uint32_t address, unsigned size)
{
    uint32_t value = read_device_word(chip, address & ~3U) >> 8 * (address % 4);
    return size >= 4 ? value : value & (BIT(8 * size) - 1);
}

static void write_device(struct chip *chip, uint32_t address, unsigned size, uint32_t value)
{
    if (address == UART_DATA)
        fputc((int)(value & 0xff), chip->console);
    else if (is_timer(address))
        timers_write(chip, address, value);
    else if (is_debug(address))
        debug_write(chip, address, value);
    else if (address - SYSTEM_CONTROL_SPACE < 0x1000)
        nvic_write(chip, address, value, size);
    else
        trace_write(chip, address, value, size);
    /* The next event may have moved. */
    chip->cpu->core.stop_at = 0;
}

static uint64_t read_peripheral(uc_engine *engine, uint64_t offset, unsigned size, void *chip)
{
    (void)engine;
    return read_device(chip, PERIPHERAL_BASE + (uint32_t)offset, size);
}

static void write_peripheral(uc_engine *engine, uint64_t offset, unsigned size, uint64_t value,
                             void *chip)
{
    (void)engine;
    write_device(chip, PERIPHERAL_BASE + (uint32_t)offset, size, (uint32_t)value);
}

static uint64_t read_private(uc_engine *engine, uint64_t offset, unsigned size, void *chip)
{
    (void)engine;
    return read_device(chip, PRIVATE_BASE + (uint32_t)offset, size);
}

static void write_private(uc_engine *engine, uint64_t offset, unsigned size, uint64_t value,
                          void *chip)
{
    (void)engine;
    write_device(chip, PRIVATE_BASE + (uint32_t)offset, size, (uint32_t)value);
}

static uint64_t read_core_number(uc_engine *engine, uint64_t offset, unsigned size, void *context)
{
    const struct chip *chip = context;
    (void)engine, (void)offset, (void)size;
    return (uint64_t)(chip->cpu - chip->cpus);
}

bool bus_read(struct chip *chip, uint32_t address, unsigned size, uint32_t *value)
{
    if (size == 4 && model_read(chip, address, value))
        return true;
    *value = is_device(address) ? read_device(chip, address, size) : 0;
    return is_device(address) ||
           uc_mem_read(chip->cpu->core.engine, address, value, size) == UC_ERR_OK;
}

bool bus_write(struct chip *chip, uint32_t address, unsigned size, uint32_t value)
{
    if (size == 4 && model_write(chip, address, value))
        return true;
    if (is_device(address)) {
        write_device(chip, address, size, value);
        if (chip->cpu->core.reset_wanted)
            core_reset(chip);
        return true;
    }
    if (uc_mem_write(chip->cpu->core.engine, address, &value, size) != UC_ERR_OK)
        return false;
    for (size_t i = 0; i < chip->set.cores; i++)
        uc_ctl_remove_cache(chip->cpus[i].core.engine, (uint64_t)address, (uint64_t)address + size);
    return true;
}

uint32_t bus_word(struct chip *chip, uint32_t address)
{
    uint32_t value;
    return bus_read(chip, address, 4, &value) ? value : 0;
}

static bool map_devices(struct chip *chip, uc_engine *engine)
{
    return uc_mmio_map(engine, PERIPHERAL_BASE, PERIPHERAL_SIZE, read_peripheral, chip,
                       write_peripheral, chip) == UC_ERR_OK &&
           uc_mmio_map(engine, CORE_NUMBER, 0x1000, read_core_number, chip, NULL, NULL) ==
               UC_ERR_OK &&
           uc_mmio_map(engine, PRIVATE_BASE, PRIVATE_SIZE, read_private, chip, write_private,
                       chip) == UC_ERR_OK;
}

/* The cores share the memories. */
bool bus_create(struct chip *chip)
{
    chip->stale_ram = calloc(RAM_SIZE, 1);
    bool made = chip->stale_ram;
    for (size_t i = 0; made && i < MEMORY_COUNT; i++) {
        made = (chip->memories[i] = calloc(memories[i].size, 1));
        for (size_t core = 0; made && core < chip->set.cores; core++)
            made = uc_mem_map_ptr(chip->cpus[core].core.engine, memories[i].base, memories[i].size,
                                  UC_PROT_ALL, chip->memories[i]) == UC_ERR_OK;
    }
    for (size_t core = 0; made && core < chip->set.cores; core++)
        made = map_devices(chip, chip->cpus[core].core.engine);
    return made;
}

static bool read_at(FILE *file, size_t offset, void *to, size_t size)
{
    return fseek(file, (long)offset, SEEK_SET) == 0 && fread(to, size, 1, file) == 1;
}

static bool load_segment(struct chip *chip, FILE *file, const Elf32_Phdr *segment)
{
    if (segment->p_type != PT_LOAD || segment->p_filesz == 0)
        return true;
    if (segment->p_paddr < chip->boot_address)
        chip->boot_address = segment->p_paddr;
    void *bytes = malloc(segment->p_filesz);
    bool loaded = bytes && read_at(file, segment->p_offset, bytes, segment->p_filesz) &&
                  uc_mem_write(chip->cpu->core.engine, segment->p_paddr, bytes,
                               segment->p_filesz) == UC_ERR_OK;
    free(bytes);
    return loaded;
}

/* The chip boots from the lowest address that any of its images loads. */
bool bus_load_elf(struct chip *chip, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    Elf32_Ehdr header;
    bool loaded = read_at(file, 0, &header, sizeof header) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_ARM;
    for (size_t i = 0; loaded && i < header.e_phnum; i++) {
        Elf32_Phdr segment;
        loaded = read_at(file, header.e_phoff + i * sizeof segment, &segment, sizeof segment) &&
                 load_segment(chip, file, &segment);
    }
    fclose(file);
    return loaded;
}
