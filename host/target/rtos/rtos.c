#include "target/rtos/rtos.h"

#include "base/cursor.h"
#include "cpu/instruction.h"

#include <string.h>

enum {
    /* Members that lie further apart cost less in two reads than in one. */
    MAX_GAP = 64,
    MAX_READ = TASK_MEMBER_COUNT * (MAX_GAP + RTOS_MAX_NAME),
};

static uint64_t address_of(const struct image *image, const char *name)
{
    struct image_symbol symbol;
    return name && image_find_symbol(image, name, &symbol) ? symbol.address : 0;
}

/* Leaves `current` 0 where the firmware has no such variable. */
static enum status find_current(struct rtos *rtos, const struct kernel_variable *variable,
                                unsigned core, struct error *err)
{
    struct image_symbol symbol;
    if (!variable->symbol || (variable->core && variable->core != core) ||
        !image_find_symbol(rtos->image, variable->symbol, &symbol))
        return STATUS_OK;
    struct image_member pointer = {variable->member};
    uint64_t size = image_info(rtos->image)->address_size;
    /* An AVR's pointers are shorter than its addresses, and lead into another space. */
    if (symbol.size && symbol.size < size)
        return STATUS_OK;
    if (variable->tag) {
        enum status status =
            image_find_members(rtos->image, variable->tag, &pointer, 1, &size, err);
        if (status != STATUS_OK || !pointer.size || symbol.size % size)
            return status;
    }
    /* Where each core runs a kernel of its own, there is only one element. */
    uint64_t offset = pointer.offset + core * (pointer.stride ? pointer.stride : size);
    rtos->current = symbol.address + (offset < symbol.size ? offset : pointer.offset);
    return STATUS_OK;
}

static enum status find_layout(struct rtos *rtos, struct error *err)
{
    const struct kernel *kernel = rtos->kernel;
    rtos->state = address_of(rtos->image, kernel->state);
    rtos->placeholder = address_of(rtos->image, kernel->placeholder);
    for (size_t i = 0; i < KERNEL_MAX_ROOTS; i++)
        rtos->roots[i] = address_of(rtos->image, kernel->roots[i]);

    for (size_t i = 0; i < TASK_MEMBER_COUNT; i++)
        rtos->members[i].path = kernel->members[i];
    uint64_t size;
    enum status status = image_find_members(rtos->image, kernel->control_block, rtos->members,
                                            TASK_MEMBER_COUNT, &size, err);
    for (struct image_member *at = rtos->members; at < rtos->members + TASK_MEMBER_COUNT; at++) {
        bool is_text = at == &rtos->members[TASK_NAME] && at->is_array;
        uint64_t most = is_text ? RTOS_MAX_NAME : image_info(rtos->image)->address_size;
        at->size = at->size < most ? at->size : most;
    }
    if (!size)
        rtos->current = 0;
    return status;
}

enum status rtos_find(struct rtos *rtos, struct image *image, unsigned core, struct error *err)
{
    *rtos = (struct rtos){.image = image};
    for (size_t i = 0; (rtos->kernel = kernel_at(i)); i++) {
        for (size_t j = 0; j < KERNEL_MAX_VARIABLES; j++) {
            enum status status = find_current(rtos, &rtos->kernel->current[j], core, err);
            if (status != STATUS_OK || rtos->current)
                return status == STATUS_OK ? find_layout(rtos, err) : status;
        }
        if (address_of(rtos->image, rtos->kernel->signature))
            break;
    }
    return STATUS_OK;
}

uint64_t rtos_read_word(const struct rtos *rtos, const struct memory_reader *memory,
                        uint64_t address)
{
    const struct image_info *info = image_info(rtos->image);
    uint8_t bytes[sizeof(uint64_t)];
    bool read = memory->read(memory->context, address, bytes, info->address_size);
    return read ? bytes_load(bytes, info->address_size, info->big_endian) : 0;
}

void rtos_read_name(const struct rtos *rtos, const struct memory_reader *memory, uint64_t address,
                    char name[RTOS_MAX_NAME + 1])
{
    /* A constant costs no time with the core stopped. Any other may end at the edge of memory. */
    bool constant = image_is_constant(rtos->image, address);
    name[RTOS_MAX_NAME] = '\0';
    if (address && !constant && memory->read(memory->context, address, name, RTOS_MAX_NAME))
        return;
    memset(name, 0, RTOS_MAX_NAME);
    for (size_t i = 0; address && i < RTOS_MAX_NAME && (!i || name[i - 1]); i++) {
        const uint8_t *byte = constant ? image_bytes(rtos->image, address + i, 1) : NULL;
        if (byte)
            name[i] = (char)*byte;
        else if (!memory->read(memory->context, address + i, &name[i], 1))
            name[i] = '\0';
    }
}

/* The next run of members that lie close together, from `*end` on. False after the last. */
static bool next_run(const struct rtos *rtos, uint64_t *start, uint64_t *end)
{
    for (bool found = false;; found = true) {
        const struct image_member *next = NULL;
        for (size_t i = 0; i < TASK_MEMBER_COUNT; i++) {
            const struct image_member *member = &rtos->members[i];
            if (member->size && member->offset >= *end && (!next || member->offset < next->offset))
                next = member;
        }
        if (!next || (found && next->offset - *end > MAX_GAP))
            return found;
        *start = found ? *start : next->offset;
        *end = next->offset + next->size;
    }
}

/* A name that the block holds goes into the task. */
static bool read_members(const struct rtos *rtos, const struct memory_reader *memory,
                         struct rtos_task *task, uint64_t values[TASK_MEMBER_COUNT])
{
    for (uint64_t start = 0, end = 0; next_run(rtos, &start, &end);) {
        uint8_t bytes[MAX_READ];
        if (!memory->read(memory->context, task->block + start, bytes, (size_t)(end - start)))
            return false;
        for (size_t i = 0; i < TASK_MEMBER_COUNT; i++) {
            const struct image_member *member = &rtos->members[i];
            if (!member->size || member->offset < start || member->offset + member->size > end)
                continue;
            const uint8_t *at = bytes + (member->offset - start);
            if (i == TASK_NAME && member->is_array)
                memcpy(task->name, at, (size_t)member->size);
            else
                values[i] =
                    bytes_load(at, (size_t)member->size, image_info(rtos->image)->big_endian);
        }
    }
    return true;
}

static struct task_details details_of(const struct rtos *rtos,
                                      const uint64_t values[TASK_MEMBER_COUNT])
{
    const struct image_member *priority = &rtos->members[TASK_PRIORITY];
    bool is_narrow = priority->is_signed && priority->size && priority->size < sizeof(int32_t);
    uint32_t number = (uint32_t)values[TASK_PRIORITY];
    uint64_t bottom = values[TASK_STACK_BOTTOM];
    return (struct task_details){
        .has_priority = priority->size != 0,
        .priority = (int32_t)sign_extend(number, is_narrow ? 8 * (unsigned)priority->size : 32),
        .stack_bottom = bottom,
        .stack_top = bottom && values[TASK_STACK_SIZE] ? bottom + values[TASK_STACK_SIZE]
                                                       : values[TASK_STACK_TOP],
    };
}

bool rtos_read_task(struct rtos *rtos, const struct memory_reader *memory, struct rtos_task *task)
{
    const struct kernel *kernel = rtos->kernel;
    if (!rtos->current ||
        (rtos->state && !kernel->has_started(rtos_read_word(rtos, memory, rtos->state))))
        return false;
    *task = (struct rtos_task){.block = rtos_read_word(rtos, memory, rtos->current)};
    if (!task->block) {
        *task = (struct rtos_task){.name = "idle", .details.is_idle = true};
        return kernel->idles_without_task;
    }
    rtos->state = 0;

    uint64_t values[TASK_MEMBER_COUNT] = {0};
    if (task->block % 2 || task->block == rtos->placeholder ||
        !read_members(rtos, memory, task, values))
        return false;
    if (values[TASK_NAME])
        rtos_read_name(rtos, memory, values[TASK_NAME], task->name);
    const struct cpu *cpu = image_info(rtos->image)->cpu;
    task->entry = values[TASK_ENTRY] & (cpu ? cpu->code_mask : UINT64_MAX);
    task->serial = values[TASK_SERIAL];
    task->details = details_of(rtos, values);
    kernel->adjust(rtos, task);
    return true;
}
