#include "decode/tables/timed_pairs.h"

#include "fwprof_wire.h"
#include "unwind/call_site.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

struct reader {
    struct timed_pairs *pairs;
    const struct tables *tables;
    struct image *image;
    struct map name_parts; /* From a task's identity and a part's number to its slot. */
};

/* An address of 0 is none. */
struct function_slot {
    uint64_t address;
    uint64_t context;
};

double timed_ticks(uint64_t time)
{
    return ldexp((double)(int64_t)time, -FWPROF_TICK_SHIFT);
}

uint64_t timed_time_at(const struct tables *tables, size_t offset)
{
    return bytes_load(tables->data + offset, TIME_SIZE, tables->big_endian);
}

size_t timed_slot_of(const struct tables *tables, uint64_t pointer, size_t first, size_t size,
                     size_t count)
{
    uint64_t header_address = tables_field(tables, TABLES_HEADER_SIZE, STATE_HEADER_ADDRESS);
    uint64_t offset = pointer - header_address - first;
    return offset % size == 0 && offset / size < count ? (size_t)(offset / size) : count;
}

static size_t function_offset(const struct tables *tables, size_t slot)
{
    return tables->calls_at + slot * tables->call_size + PAIR_FUNCTION_AT(tables->word);
}

static struct function_slot function_in(const struct tables *tables, size_t slot)
{
    if (slot == tables->header.call_slots)
        return (struct function_slot){0};
    size_t at = function_offset(tables, slot);
    return (struct function_slot){tables_field(tables, at, FUNCTION_ADDRESS),
                                  tables_field(tables, at, FUNCTION_CONTEXT)};
}

static struct function_slot function_at(const struct tables *tables, uint64_t pointer)
{
    return function_in(tables, timed_slot_of(tables, pointer, function_offset(tables, 0),
                                             tables->call_size, tables->header.call_slots));
}

static bool index_name_parts(struct reader *reader)
{
    bool fits = true;
    for (uint32_t slot = 0; fits && slot < reader->tables->header.call_slots; slot++) {
        struct function_slot part = function_in(reader->tables, slot);
        if (part.context & FWPROF_SLOT_IS_NAME)
            fits = map_put(&reader->name_parts, part.context >> FWPROF_SLOT_CONTEXT_SHIFT,
                           part.address, slot);
    }
    return fits;
}

/* The sink's number for the task. Its name may come in a later snapshot than its first call. */
static enum status find_task(struct reader *reader, uint64_t identity, uint32_t *task,
                             struct error *err)
{
    const struct tables *tables = reader->tables;
    char name[FWPROF_MAX_TASK_NAME + 2] = "";
    size_t part_size = (size_t)FUNCTION_ADDRESS * tables->word;
    for (size_t at = 0; at < FWPROF_MAX_TASK_NAME; at += part_size) {
        uint32_t slot = map_get(&reader->name_parts, identity, 1 + at / part_size);
        if (slot != MAP_NONE)
            memcpy(name + at, tables->data + function_offset(tables, slot), part_size);
    }

    struct map *tasks = &reader->pairs->growth->tasks;
    *task = map_get(tasks, identity, 0);
    if (*task != MAP_NONE)
        return *name ? sink_rename_task(reader->pairs->sink, *task, name, err) : STATUS_OK;
    if (!*name)
        snprintf(name, sizeof name, "task %" PRIu64, identity);
    if (sink_add_task(reader->pairs->sink, name, task, err) != STATUS_OK)
        return STATUS_FAILED;
    return map_put(tasks, identity, 0, *task) ? STATUS_OK : error_no_memory(err);
}

static enum status read_context(struct reader *reader, uint64_t word,
                                struct sample_context *context, struct error *err)
{
    uint64_t number = word >> FWPROF_SLOT_CONTEXT_SHIFT;
    if (!(word & FWPROF_SLOT_IN_INTERRUPT))
        return number ? find_task(reader, number, &context->task, err) : STATUS_OK;
    context->interrupt =
        number < FWPROF_UNNUMBERED_INTERRUPT ? (uint16_t)number : CPU_SOME_INTERRUPT;
    return STATUS_OK;
}

/* Keys up to 2 stand for no address, and bit 0 is a mark on every CPU. */
static uint64_t address_in(const struct reader *reader, uint64_t key)
{
    return key > FWPROF_NO_CALLEE ? tables_code_address(reader->image, key & ~UINT64_C(1)) : 0;
}

/* Of a key that is a function's entry, or else a return address less 2. */
static struct function_slot caller_by_address(const struct reader *reader, uint64_t key)
{
    uint64_t address = address_in(reader, key);
    struct image_symbol function;
    if (!address)
        return (struct function_slot){FWPROF_NO_CALLER, FWPROF_SLOT_IS_SITE};
    if (image_function_at(reader->image, address, &function) && function.address == address)
        return (struct function_slot){key};
    return (struct function_slot){address + 2, FWPROF_SLOT_IS_SITE};
}

static enum status read_caller(struct reader *reader, struct function_slot caller,
                               struct timed_pair *pair, struct error *err)
{
    if (caller.context & FWPROF_SLOT_IS_SITE)
        return tables_find_site(reader->pairs->growth, reader->image, caller.address, pair->callee,
                                &pair->site, err);
    enum call_site_verdict verdict;
    enum status status = call_site_judge(reader->image, 0, pair->callee, &verdict, err);
    if (verdict != CALL_SITE_OF_TRAP) {
        pair->site = address_in(reader, caller.address);
    } else {
        reader->pairs->untold_handler = pair->callee;
        pair->context = (struct sample_context){.interrupt = CPU_SOME_INTERRUPT};
    }
    return status;
}

static enum status read_pair(struct reader *reader, size_t at, struct timed_pair *pair,
                             struct error *err)
{
    const struct tables *tables = reader->tables;
    uint64_t key = tables_field(tables, at, PAIR_CALLER);
    uint64_t callee_key = tables_field(tables, at, PAIR_CALLEE);
    if (!key || !callee_key)
        return STATUS_OK;
    struct function_slot caller, callee = {0};
    if (tables->version == 1 || key & 1) {
        caller = caller_by_address(reader, key);
    } else {
        caller = function_at(tables, key);
        callee = function_at(tables, tables_field(tables, at, PAIR_FUNCTION));
        /* A snapshot of running firmware may have passed their slots before they were claimed. */
        if ((!caller.address || !callee.address) && !reader->pairs->last)
            return STATUS_OK;
    }

    pair->in_use = true;
    pair->callee = address_in(reader, callee_key);
    pair->count = tables_field(tables, at, PAIR_COUNT);
    for (size_t field = 0; field < TIME_FIELDS; field++)
        pair->times[field] = timed_ticks(
            timed_time_at(tables, at + PAIR_TIMES_AT(tables->word) + field * TIME_SIZE));
    enum status status =
        read_context(reader, callee.address ? callee.context : caller.context, &pair->context, err);
    return status == STATUS_OK ? read_caller(reader, caller, pair, err) : status;
}

enum status timed_pairs_read(struct timed_pairs *pairs, struct error *err)
{
    const struct tables *tables = pairs->tables;
    struct reader reader = {pairs, tables, pairs->sink->image};
    bool fits = vector_resize(&pairs->slots, tables->header.call_slots) &&
                (tables->version == 1 || index_name_parts(&reader));
    enum status status = fits ? STATUS_OK : error_no_memory(err);
    for (size_t i = 0; status == STATUS_OK && i < pairs->slots.count; i++)
        status = read_pair(&reader, tables->calls_at + i * tables->call_size,
                           &pairs->slots.items[i], err);
    map_free(&reader.name_parts);
    return status;
}
