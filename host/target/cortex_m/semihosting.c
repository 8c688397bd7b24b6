#include "target/cortex_m/semihosting.h"

#include "base/cursor.h"
#include "cpu/cpu.h"

#include <string.h>

#define CALL_FAILED UINT32_MAX

enum {
    CALL_INSTRUCTION = 0xbeab, /* bkpt 0xab */
    CALL_SIZE = 2,
    OPERATION_SLOT = 0,
    ARGUMENT_SLOT = 1,
    CONSOLE_HANDLE = 1,
    TEXT_PIECE = 32,

    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITEC = 0x03,
    SYS_WRITE0 = 0x04,
    SYS_WRITE = 0x05,
    SYS_READ = 0x06,
    SYS_ISTTY = 0x09,
    SYS_EXIT = 0x18,
    SYS_EXIT_EXTENDED = 0x20,
};

static enum status read_block(struct link *link, uint32_t address, uint32_t words[3],
                              struct error *err)
{
    uint8_t bytes[3 * sizeof *words] = {0};
    enum status status = link->operations->read(link, address, bytes, sizeof bytes, err);
    struct cursor cursor = cursor_over(bytes, sizeof bytes, link->settings.big_endian);
    for (size_t i = 0; i < 3; i++)
        words[i] = cursor_u32(&cursor);
    return status;
}

static enum status open_console(struct link *link, uint32_t argument, uint32_t *result,
                                struct error *err)
{
    static const char console[] = ":tt";
    uint32_t block[3];
    char name[sizeof console] = "";
    enum status status = read_block(link, argument, block, err);
    if (status == STATUS_OK && block[2] == strlen(console))
        status = link->operations->read(link, block[0], name, strlen(console), err);
    if (strcmp(name, console) == 0)
        *result = CONSOLE_HANDLE;
    return status;
}

/* The pieces are aligned, so that none reaches past the end of the memory that holds the text. */
static enum status write_text(struct link *link, uint32_t address, struct error *err)
{
    for (size_t done = 0; done < LINK_MAX_CONSOLE_WRITE;) {
        char piece[TEXT_PIECE];
        size_t size = sizeof piece - (address + done) % sizeof piece;
        enum status status = link->operations->read(link, address + done, piece, size, err);
        if (status != STATUS_OK)
            return status;
        size_t length = strnlen(piece, size);
        link_log(link, piece, length);
        if (length < size)
            break;
        done += size;
    }
    return STATUS_OK;
}

/* Both calls give the number of bytes that were not moved. There is never any input. */
static enum status move_bytes(struct link *link, bool writes, uint32_t argument, uint32_t *result,
                              struct error *err)
{
    uint32_t block[3];
    enum status status = read_block(link, argument, block, err);
    *result = block[2];
    if (status != STATUS_OK || !writes || block[0] != CONSOLE_HANDLE)
        return status;
    uint32_t size = block[2] < LINK_MAX_CONSOLE_WRITE ? block[2] : LINK_MAX_CONSOLE_WRITE;
    *result -= size;
    return link_log_memory(link, block[1], size, err);
}

static enum status perform(struct link *link, uint64_t operation, uint32_t argument,
                           uint32_t *result, struct error *err)
{
    *result = CALL_FAILED;
    switch (operation) {
    case SYS_OPEN:
        return open_console(link, argument, result, err);
    case SYS_WRITEC:
        return link_log_memory(link, argument, 1, err);
    case SYS_WRITE0:
        return write_text(link, argument, err);
    case SYS_WRITE:
    case SYS_READ:
        return move_bytes(link, operation == SYS_WRITE, argument, result, err);
    case SYS_CLOSE:
    case SYS_ISTTY:
        *result = operation == SYS_ISTTY;
        return STATUS_OK;
    default:
        return STATUS_OK;
    }
}

static enum status return_from_call(struct link *link, uint64_t pc, uint32_t result,
                                    struct error *err)
{
    const struct link_operations *operations = link->operations;
    enum status status = operations->write_register(link, OPERATION_SLOT, result, err);
    if (status == STATUS_OK)
        status = operations->write_register(link, CORTEX_M_PC, pc + CALL_SIZE, err);
    return status == STATUS_OK ? operations->resume(link, err) : status;
}

enum status semihosting_serve(struct link *link, uint64_t pc, enum semihosting_outcome *outcome,
                              struct error *err)
{
    *outcome = SEMIHOSTING_NO_CALL;
    if (!link->operations->write_register)
        return STATUS_OK;
    uint8_t code[CALL_SIZE];
    enum status status = link->operations->read(link, pc, code, sizeof code, err);
    if (status != STATUS_OK || bytes_load(code, sizeof code, false) != CALL_INSTRUCTION)
        return link->broken ? status : STATUS_OK;

    struct registers registers = {0};
    status = link->operations->read_registers(
        link, LINK_SLOT(OPERATION_SLOT) | LINK_SLOT(ARGUMENT_SLOT), &registers, err);
    if (status != STATUS_OK)
        return status;
    uint64_t operation = registers.value[OPERATION_SLOT];
    if (operation == SYS_EXIT || operation == SYS_EXIT_EXTENDED) {
        *outcome = SEMIHOSTING_EXIT;
        return STATUS_OK;
    }

    uint32_t result;
    status = perform(link, operation, (uint32_t)registers.value[ARGUMENT_SLOT], &result, err);
    if (link->broken)
        return status;
    *outcome = SEMIHOSTING_SERVED;
    return return_from_call(link, pc, status == STATUS_OK ? result : CALL_FAILED, err);
}
