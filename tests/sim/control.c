/* The tests' back door: lines on standard input. None of it passes through the debug port. */
#include "chip.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DHCSR 0xe000edf0U
#define DHCSR_RUN 0xa05f0001U
#define DHCSR_HALT 0xa05f0003U

void control_defaults(struct chip *chip)
{
#define SET_DEFAULT(name, initial) chip->set.name = initial;
    CHIP_SETTINGS(SET_DEFAULT)
}

bool control_set(struct chip *chip, const char *name, const char *value)
{
#define SETTING_ROW(field, initial) {#field, &chip->set.field},
    const struct {
        const char *name;
        uint64_t *field;
    } rows[] = {CHIP_SETTINGS(SETTING_ROW)};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (strcmp(name, rows[i].name) == 0) {
            *rows[i].field = strtoull(value, NULL, 0);
            return true;
        }
    }
    return false;
}

static void print_stats(const struct chip *chip)
{
#define PRINT_COUNTER(name) printf("\"" #name "\": %" PRIu64 ", ", chip->count.name);
    putchar('{');
    CHIP_COUNTERS(PRINT_COUNTER)
    printf("\"cycles\": %" PRIu64 ", \"pc\": %" PRIu32 ", \"clock_hz\": %" PRIu32 ", ",
           chip->cpu->now, chip->cpu->core.pc, chip->probe.clock_hz);
    printf("\"halted\": %d, \"asleep\": %d, \"locked_up\": %d, \"exited\": %d, ",
           chip->cpu->core.halted, chip->cpu->core.asleep, chip->cpu->core.locked_up,
           chip->cpu->exited);
    printf("\"debug_enabled\": %d, \"powered\": %d}\n", debug_enabled(chip),
           chip->ports[chip->model.multidrop ? chip->watched : 0].control >> 28 & 1);
}

static void print_memory(struct chip *chip, uint32_t address, uint32_t size)
{
    putchar('"');
    for (uint32_t i = 0, byte; i < size && bus_read(chip, address + i, 1, &byte); i++)
        printf("%02" PRIx32, byte);
    puts("\"");
}

static bool act(struct chip *chip, const char *verb, uint32_t first, uint32_t second)
{
    if (strcmp(verb, "clear") == 0) {
        chip->count = (struct counters){0};
    } else if (strcmp(verb, "core") == 0 && first < chip->set.cores) {
        chip->watched = first;
    } else if (strcmp(verb, "write") == 0) {
        return bus_write(chip, first, 4, second);
    } else if (strcmp(verb, "run") == 0) {
        chip->target += first;
        core_catch_up(chip);
    } else if (strcmp(verb, "reset") == 0) {
        core_reset(chip);
    } else if (strcmp(verb, "halt") == 0 || strcmp(verb, "resume") == 0) {
        debug_write(chip, DHCSR, verb[0] == 'h' ? DHCSR_HALT : DHCSR_RUN);
    } else if (strcmp(verb, "fault") == 0) {
        chip->cpu->core.asleep = false;
        nvic_fault(chip, 0);
    } else if (strcmp(verb, "unplug") == 0) {
        chip->probe.wire = WIRE_JTAG;
        chip->set.dpidr = 0;
    } else {
        return strcmp(verb, "drop") == 0;
    }
    return true;
}

void control_run(struct chip *chip, char *line)
{
    char verb[32] = "", first[32] = "0", second[32] = "0";
    if (sscanf(line, "%31s %31s %31s", verb, first, second) < 1)
        verb[0] = '\0';
    uint32_t address = (uint32_t)strtoul(first, NULL, 0);
    uint32_t value = (uint32_t)strtoul(second, NULL, 0);
    fflush(chip->console);
    chip->cpu = &chip->cpus[chip->watched];
    if (strcmp(verb, "stats") == 0)
        print_stats(chip);
    else if (strcmp(verb, "read") == 0)
        print_memory(chip, address, value);
    else if (strcmp(verb, "word") == 0)
        printf("%" PRIu32 "\n", bus_word(chip, address));
    else if (strcmp(verb, "set") == 0)
        puts(control_set(chip, first, second) ? "true" : "false");
    else
        puts(act(chip, verb, address, value) ? "true" : "false");
    fflush(stdout);
}
