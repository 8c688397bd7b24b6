#include "view/disassembly.h"

#include "cpu/instruction.h"
#include "os/file.h"
#include "os/process.h"

#include <inttypes.h>
#include <string.h>

enum {
    OBJDUMP_SECONDS = 120,
    MAX_LISTING_SIZE = 256 * 1024 * 1024,
    MNEMONIC_WIDTH = 8,
};

void disassembler_free(struct disassembler *disassembler)
{
    buffer_free(&disassembler->program);
}

void disassembly_free(struct disassembly *disassembly)
{
    vector_free(&disassembly->instructions);
    buffer_free(&disassembly->texts);
}

static void begin_instruction(struct disassembly *result, uint64_t address)
{
    struct disassembled instruction = {address, result->texts.size};
    result->texts.failed |= !vector_push(&result->instructions, instruction);
}

/* Lines the operands up, and closes the other gaps. */
static void append_tidied(struct buffer *out, const char *text, const char *end)
{
    for (size_t words = 0, first_size = 0; (text += strspn(text, " \t\r")) < end; words++) {
        size_t size = strcspn(text, " \t\r\n");
        if (words)
            buffer_repeat(out, ' ',
                          words == 1 && first_size < MNEMONIC_WIDTH ? MNEMONIC_WIDTH - first_size
                                                                    : 1);
        buffer_append(out, text, size);
        first_size = size;
        text += size;
    }
    buffer_u8(out, 0);
}

void disassembly_parse(struct disassembly *result, const char *text, uint64_t offset,
                       const struct image_symbol *function)
{
    uint64_t next = function->address;
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = text + strcspn(text, "\n");
        text += strspn(text, " \t");
        const char *colon = text + strspn(text, "0123456789abcdef");
        if (colon == text || colon - text > 16 || colon[0] != ':' ||
            (colon[1] != ' ' && colon[1] != '\t'))
            continue;
        uint64_t address = strtoull(text, NULL, 16) + offset;
        if (address < next || address - function->address >= function->size)
            continue;
        begin_instruction(result, address);
        append_tidied(&result->texts, colon + 1, end);
        next = address + 1;
    }
}

static enum status run_objdump(const char *program, const struct image_range *range,
                               const struct image_symbol *function, struct disassembly *result,
                               struct error *err)
{
    char start[40];
    char stop[40];
    uint64_t address = function->address - range->offset;
    snprintf(start, sizeof start, "--start-address=0x%" PRIx64, address);
    snprintf(stop, sizeof stop, "--stop-address=0x%" PRIx64, address + function->size);
    /* Absolute, so that no name passes for an option. */
    struct buffer path = {0};
    struct buffer listing = {0};
    path_absolute(&path, range->path);
    const char *words[] = {
        program, "-d", "-z", "-C", "--no-show-raw-insn", start, stop, buffer_text(&path), NULL};

    enum status status = buffer_status(&path, err);
    if (status == STATUS_OK)
        status = process_run(words, OBJDUMP_SECONDS, MAX_LISTING_SIZE, &listing, err);
    if (status == STATUS_OK)
        disassembly_parse(result, buffer_text(&listing), range->offset, function);
    result->texts.failed |= path.failed || listing.failed;
    buffer_free(&path);
    buffer_free(&listing);
    return status;
}

/* Appends the name of the next program to try; false past the last. */
static bool name_candidate(const struct image_info *info, size_t index, struct buffer *name)
{
    static const char *const usual_systems[] = {"-none-elf-", "-elf-", "-", "-linux-gnu-"};
    static const char *const general[] = {"objdump", "llvm-objdump"};
    size_t own = info->cpu ? 0 : ARRAY_COUNT(usual_systems);
    while (info->cpu && info->cpu->tool_prefixes[own])
        own++;
    if (index < own && info->cpu)
        buffer_printf(name, "%sobjdump", info->cpu->tool_prefixes[index]);
    else if (index < own)
        buffer_printf(name, "%s%sobjdump", info->cpu_name, usual_systems[index]);
    else if (index - own < ARRAY_COUNT(general))
        buffer_string(name, general[index - own]);
    else
        return false;
    return true;
}

/* A program that is missing, or that does not know the CPU, only makes way for the next. */
static void try_candidates(struct disassembler *disassembler, const struct image_range *range,
                           const struct image_symbol *function, struct disassembly *result)
{
    struct buffer *program = &disassembler->program;
    struct error ignored;
    if (program->size)
        run_objdump(buffer_text(program), range, function, result, &ignored);
    for (size_t i = 0; !result->instructions.count; i++) {
        buffer_truncate(program, 0);
        if (!name_candidate(image_info(disassembler->image), i, program))
            break;
        run_objdump(buffer_text(program), range, function, result, &ignored);
    }
    result->texts.failed |= program->failed;
}

static void describe_flow(const struct image *image, const struct instruction *instruction,
                          struct buffer *out)
{
    struct image_symbol target;
    if (instruction->flow != FLOW_CALL && instruction->flow != FLOW_JUMP)
        return;
    buffer_printf(out, " %s %" PRIx64, instruction->flow == FLOW_CALL ? "call" : "jump",
                  instruction->target);
    if (image_function_at(image, instruction->target, &target) &&
        target.address == instruction->target)
        buffer_printf(out, " <%s>", target.name);
}

static void list_bytes(const struct image *image, const struct image_symbol *function,
                       struct disassembly *result)
{
    for (uint64_t done = 0; done < function->size;) {
        uint64_t address = function->address + done;
        struct instruction instruction;
        if (!image_decode(image, address, &instruction))
            instruction = (struct instruction){.size = 2};
        begin_instruction(result, address);
        for (unsigned i = 0; i < instruction.size; i++) {
            const uint8_t *byte = image_bytes(image, address + i, 1);
            if (byte)
                buffer_printf(&result->texts, i ? " %02x" : "%02x", *byte);
        }
        describe_flow(image, &instruction, &result->texts);
        buffer_u8(&result->texts, 0);
        done += instruction.size;
    }
}

enum status disassemble(struct disassembler *disassembler, const struct image_symbol *function,
                        struct disassembly *result, struct error *err)
{
    const struct image_range *range = image_code_range_at(disassembler->image, function->address);
    if (!range)
        return STATUS_OK;
    if (!disassembler->chosen)
        try_candidates(disassembler, range, function, result);
    else if (run_objdump(disassembler->chosen, range, function, result, err) != STATUS_OK)
        return STATUS_FAILED;
    if (!result->instructions.count) {
        disassembler->lacked_objdump = true;
        list_bytes(disassembler->image, function, result);
    }
    return buffer_status(&result->texts, err);
}
