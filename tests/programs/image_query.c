/*
 * Puts the questions on standard input to an ELF, one a line, and answers each on one line, for
 * the tests to check against other tools. Numbers are hexadecimal.
 *
 *     resolve ADDRESS                      NAME, FILE and LINE for each level, between tabs
 *     problem                              why debug information is missing, if any is
 *     members TAG PATH...                  OFFSET+SIZE for each
 *     decode ADDRESS                       SIZE FLOW TARGET ASLEEP, or "none"
 *     unwind TOP NAME=VALUE... @ADDRESS=BYTES...      END, and the frames
 */
#include "base/buffer.h"
#include "base/vector.h"
#include "cpu/instruction.h"
#include "image/types.h"
#include "unwind/unwind.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct memory {
    size_t count;
    struct block {
        uint64_t start;
        const char *digits;
        size_t size;
    } blocks[4];
};

static uint64_t number(const char *text)
{
    return text ? strtoull(text, NULL, 16) : 0;
}

static bool read_memory(void *context, uint64_t address, void *data, size_t size)
{
    const struct memory *memory = context;
    for (const struct block *at = memory->blocks; at < memory->blocks + memory->count; at++) {
        if (address < at->start || address + size > at->start + at->size)
            continue;
        const char *digits = at->digits + 2 * (address - at->start);
        for (size_t i = 0; i < size; i++)
            ((uint8_t *)data)[i] = (uint8_t)number((char[]){digits[2 * i], digits[2 * i + 1], 0});
        return true;
    }
    return false;
}

static enum status unwind(struct image *image, uint64_t top, struct error *err)
{
    static const char *const ends[] = {"complete", "no-memory", "no-register",
                                       "no-rule",  "corrupt",   "too-deep"};
    struct registers registers = {0};
    struct memory memory = {0};
    for (char *name, *value; (name = strtok(NULL, "= \n")) && (value = strtok(NULL, " \n"));) {
        int slot = cpu_register_slot(image_info(image)->cpu, name);
        if (slot != CPU_NONE)
            registers_set(&registers, (unsigned)slot, number(value));
        else if (name[0] == '@' && memory.count < ARRAY_COUNT(memory.blocks))
            memory.blocks[memory.count++] =
                (struct block){number(name + 1), value, strlen(value) / 2};
        else
            return error_set(err, "no register %s", name);
    }
    struct unwind_result result;
    enum status status = unwind_stack(
        image, &registers, &(struct memory_reader){&memory, read_memory}, top, &result, err);
    for (size_t i = 0; status == STATUS_OK && i < result.depth; i++)
        printf("%s %" PRIx64, i ? "" : ends[result.end], result.addresses[i]);
    return status;
}

static enum status resolve(struct image *image, uint64_t address, struct error *err)
{
    struct image_place place;
    enum status status = image_resolve(image, address, &place, err);
    for (size_t i = 0; status == STATUS_OK && i < place.depth; i++) {
        const struct image_level *level = &place.levels[i];
        printf("%s\t%s\t%" PRIu32 "\t", level->name, level->file ? level->file : "", level->line);
    }
    return status;
}

static enum status members(struct image *image, const char *tag, struct error *err)
{
    struct image_member list[8] = {0};
    size_t count = 0;
    while (count < ARRAY_COUNT(list) && (list[count].path = strtok(NULL, " \n")))
        count++;
    enum status status = image_find_members(image, tag, list, count, &(uint64_t){0}, err);
    for (size_t i = 0; i < count; i++)
        printf("%s%" PRIx64 "+%" PRIx64, i ? " " : "", list[i].offset, list[i].size);
    return status;
}

static void decode(const struct image *image, uint64_t address)
{
    static const char *const flows[] = {"next",          "call",        "call-register", "jump",
                                        "jump-register", "trap-return", "unknown"};
    struct instruction instruction;
    if (image_decode(image, address, &instruction))
        printf("%x %s %" PRIx64 " %d", instruction.size, flows[instruction.flow],
               instruction.target, image_is_asleep(image, address));
    else
        printf("none");
}

int main(int count, char **words)
{
    struct image *image = NULL;
    struct error err;
    enum status status = count == 2 ? image_open(words[1], &image, &err)
                                    : error_usage(&err, "usage: image_query ELF");
    char *line = NULL;
    for (size_t size = 0; status == STATUS_OK && getline(&line, &size, stdin) > 1; putchar('\n')) {
        const char *question = strtok(line, " \n");
        const char *operand = strtok(NULL, " ");
        uint64_t address = number(operand);
        const char *problem = image_info(image)->debug_problem;
        if (strcmp(question, "resolve") == 0)
            status = resolve(image, address, &err);
        else if (strcmp(question, "unwind") == 0)
            status = unwind(image, address, &err);
        else if (strcmp(question, "members") == 0)
            status = members(image, operand, &err);
        else if (strcmp(question, "problem") == 0)
            printf("%s", problem ? problem : "");
        else
            decode(image, address);
    }
    if (status != STATUS_OK)
        fprintf(stderr, "%s\n", err.text);
    free(line);
    image_close(image);
    return status != STATUS_OK;
}
