#include "target/rtos/rtos.h"

#include "base/cursor.h"

#include <string.h>

enum {
    /* Members that lie further apart cost less in two reads than in one. */
    MAX_GAP = 64,
    MAX_READ = TASK_MEMBER_COUNT * (MAX_GAP + RTOS_MAX_NAME),
};

static bool find_current(struct rtos *rtos, const struct kernel_variable *variable, unsigned core)
{
    struct image_symbol symbol;
    if (!variable->symbol || !image_find_symbol(rtos->image, variable->symbol, &symbol))
        return false;
    uint64_t offset = (uint64_t)core * image_info(rtos->image)->address_size;
    rtos->current = symbol.address + (offset < symbol.size ? offset : 0);
    return true;
}

static enum status find_layout(struct rtos *rtos, struct error *err)
{
    const struct kernel *kernel = rtos->kernel;
    struct image_symbol symbol;
    if (kernel->started_flag && image_find_symbol(rtos->image, kernel->started_flag, &symbol))
        rtos->started_flag = symbol.address;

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
            if (find_current(rtos, &rtos->kernel->current[j], core))
                return find_layout(rtos, err);
        }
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

bool rtos_read_task(struct rtos *rtos, const struct memory_reader *memory, struct rtos_task *task)
{
    if (!rtos->current || (rtos->started_flag && !rtos_read_word(rtos, memory, rtos->started_flag)))
        return false;
    rtos->started_flag = 0;

    *task = (struct rtos_task){.block = rtos_read_word(rtos, memory, rtos->current)};
    uint64_t values[TASK_MEMBER_COUNT] = {0};
    if (!task->block || task->block % 2 || !read_members(rtos, memory, task, values))
        return false;
    if (values[TASK_NAME])
        rtos_read_name(rtos, memory, values[TASK_NAME], task->name);
    task->serial = values[TASK_SERIAL];
    task->stack_bottom = values[TASK_STACK_BOTTOM];
    task->stack_top = values[TASK_STACK_TOP];
    if (rtos->kernel->adjust)
        rtos->kernel->adjust(rtos, task);
    return true;
}
