/*
 * Tells fwprof the guest's time and, if asked, every block of instructions that it runs, as
 * emulator/plugin_protocol.h lays down. It knows nothing of any CPU. Under -icount, QEMU runs all
 * cores on one thread, so nothing here is locked.
 *
 * Arguments: out=PATH takes the trace, and settings=PATH is a file of settings and watches.
 */
#include "api.h"
#include "counter.h"
#include "memory.h"
#include "rtt.h"
#include "sleep.h"
#include "system.h"
#include "task.h"
#include "trace.h"
#include "turns.h"

#include "base/map.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCKS_BETWEEN_CLOCKS = 8192,
    MAX_CORES = 256,
};

/* Never freed: translated code points at it for as long as QEMU runs. */
struct block {
    uint64_t address;
    uint32_t number;
    uint32_t length;
    unsigned watches; /* A bit for each plugin_watch_kind. */
};

static struct plugin_settings settings;
static struct map watched;
static struct map block_numbers;
static struct block **blocks;
static size_t block_capacity;

static const struct block before_start;
static const struct block *running = &before_start;
static unsigned running_core;
static uint64_t count_at_start;
/* Of each core. */
static const struct block *left_at[MAX_CORES];
static bool is_looping[MAX_CORES]; /* Back to the start of the function whose entries count. */
static const void *last_accessor;
static bool task_may_differ[MAX_CORES];

static struct plugin_clock guest_clock;
static unsigned blocks_until_clock = BLOCKS_BETWEEN_CLOCKS;

static bool has_watch(const struct block *block, enum plugin_watch_kind kind)
{
    return block->watches >> kind & 1;
}

static void put_clock(enum plugin_state state, struct plugin_clock clock)
{
    if (settings.rtt_pointer)
        rtt_poll(&settings, running_core, &clock, false);
    clock.address = running->address;
    trace_record(PLUGIN_CLOCK, state);
    trace_data(&clock, sizeof clock);
    trace_flush();
    blocks_until_clock = BLOCKS_BETWEEN_CLOCKS;
}

static void put_clock_between_blocks(enum plugin_state state)
{
    struct plugin_clock clock = guest_clock;
    clock.instructions += counter_read(running_core) - count_at_start;
    put_clock(state, clock);
}

/* A fault or a device access can end a block early, which only the counter shows. */
static inline void end_block(uint64_t count)
{
    uint64_t ran = count - count_at_start;
    guest_clock.instructions += ran;
    guest_clock.in_same_block += ran;
    if (ran != running->length && settings.reports_blocks)
        trace_record(PLUGIN_CUT, (uint32_t)ran);
}

static void count_entry(const struct block *previous)
{
    uint32_t size = map_get(&watched, running->address, PLUGIN_WATCH_ENTRY);
    if (is_looping[running_core % MAX_CORES] || previous->address - running->address < size ||
        guest_clock.entries == settings.last_entry || ++guest_clock.entries < settings.last_entry)
        return;
    put_clock(PLUGIN_AWAKE, guest_clock);
    if (settings.exits_at_last_entry) {
        running = &before_start;
        exit(EXIT_SUCCESS);
    }
}

/* `earlier` ran before on this core, and `previous` on any. */
static void cross_watches(const struct block *previous, const struct block *earlier)
{
    bool *loops = &is_looping[running_core % MAX_CORES];
    if (has_watch(previous, PLUGIN_WATCH_SLEEP)) {
        sleep_end();
        put_clock(PLUGIN_AWAKE, guest_clock);
    }
    if (has_watch(running, PLUGIN_WATCH_ENTRY))
        count_entry(earlier);
    if (has_watch(running, PLUGIN_WATCH_ENTRY) || has_watch(running, PLUGIN_WATCH_AFTER_LOOP))
        *loops = false;
    *loops |= has_watch(running, PLUGIN_WATCH_LOOP);
    if (has_watch(running, PLUGIN_WATCH_MARK))
        put_clock(PLUGIN_AT_MARK, guest_clock);
    if (has_watch(running, PLUGIN_WATCH_SLEEP)) {
        put_clock(PLUGIN_ASLEEP, guest_clock);
        sleep_begin();
    }
}

static inline void report_task(void)
{
    if (!task_may_differ[running_core % MAX_CORES])
        return;
    task_may_differ[running_core % MAX_CORES] = false;
    task_report(&settings, running_core);
}

/* Gives the block that the core ran last. */
static const struct block *switch_core(unsigned core)
{
    const struct block *earlier = left_at[core % MAX_CORES];
    left_at[running_core % MAX_CORES] = running;
    running_core = core;
    turns_begin(guest_clock.instructions);
    if (settings.reports_blocks || !earlier)
        trace_record(PLUGIN_CORE, core);
    return earlier ? earlier : &before_start;
}

static void begin_block(unsigned core, void *data)
{
    const struct block *block = data;
    const struct block *previous = running;
    const struct block *earlier = running;
    uint64_t count = counter_read(running_core);
    end_block(count);
    report_task();
    if (core != running_core) {
        earlier = switch_core(core);
        count = counter_read(core);
        report_task();
    } else if (guest_clock.instructions >= turn_ends_at) {
        turns_end(core, guest_clock.instructions);
    }
    if (block->address != previous->address)
        guest_clock.in_same_block = 0;
    running = block;
    count_at_start = count;
    last_accessor = NULL;
    if (--blocks_until_clock == 0)
        put_clock(PLUGIN_AWAKE, guest_clock);
    if (block->watches | previous->watches)
        cross_watches(previous, earlier);
    if (settings.reports_blocks)
        trace_record(PLUGIN_RUN, block->number);
}

/* `accessor` tells the instructions of a block apart, and has the offset in its low byte. */
static void note_access(unsigned core, uint32_t access, uint64_t address, void *accessor)
{
    (void)core;
    /* One address is enough for an instruction that moves many registers. */
    if (accessor == last_accessor)
        return;
    last_accessor = accessor;
    trace_record(api.mem_is_store(access) ? PLUGIN_STORE : PLUGIN_LOAD, 0);
    trace_word((uint32_t)(address + ((uintptr_t)accessor & UINT8_MAX)));
}

static void note_any_store(unsigned core, uint32_t access, uint64_t address, void *data)
{
    (void)access;
    (void)data;
    const struct plugin_task_layout *task = &settings.task;
    if (address == task->state && task->stride)
        memset(task_may_differ, true, sizeof task_may_differ);
    else if (address == task->state || address == task->pointer + core * task->stride)
        task_may_differ[core % MAX_CORES] = true;
}

static unsigned watch_bit(uint64_t address, enum plugin_watch_kind kind)
{
    return map_get(&watched, address, kind) != MAP_NONE ? 1U << kind : 0;
}

static struct block *define_block(uint64_t address, const uint8_t *sizes, uint32_t length)
{
    size_t number = block_numbers.count;
    if (number == block_capacity) {
        block_capacity = 2 * block_capacity + 1024;
        blocks = realloc(blocks, block_capacity * sizeof(void *));
    }
    struct block *block = malloc(sizeof *block);
    if (!blocks || !block || number == PLUGIN_MAX_BLOCKS)
        trace_give_up("out of memory");
    *block = (struct block){.address = address, .number = (uint32_t)number, .length = length};
    blocks[number] = block;
    block->watches = watch_bit(address, PLUGIN_WATCH_MARK) |
                     watch_bit(address, PLUGIN_WATCH_ENTRY) |
                     watch_bit(address, PLUGIN_WATCH_AFTER_LOOP);
    for (uint32_t i = 0; i < length; address += sizes[i++])
        block->watches |=
            watch_bit(address, PLUGIN_WATCH_SLEEP) | watch_bit(address, PLUGIN_WATCH_LOOP);
    if (settings.reports_blocks) {
        trace_record(PLUGIN_DEFINE, length);
        trace_data(&block->address, sizeof block->address);
        trace_data(sizes, length);
    }
    return block;
}

/* QEMU translates the same code again and again, and that must not use up memory. */
static struct block *find_block(uint64_t address, const uint8_t *sizes, uint32_t length)
{
    uint32_t hash = 0;
    for (uint32_t i = 0; i < length; i++)
        hash = hash * 31 + sizes[i];
    uint32_t number = map_get(&block_numbers, address, map_pack(length, hash));
    if (number != MAP_NONE)
        return blocks[number];
    struct block *block = define_block(address, sizes, length);
    if (!map_put(&block_numbers, address, map_pack(length, hash), block->number))
        trace_give_up("out of memory");
    return block;
}

static void instrument(struct qemu_block *translated)
{
    uint8_t sizes[PLUGIN_MAX_BLOCK_LENGTH];
    size_t length = api.tb_n_insns(translated);
    if (length > PLUGIN_MAX_BLOCK_LENGTH)
        trace_give_up("this QEMU makes longer blocks than were foreseen");
    if (length == 0)
        return;
    if (block_numbers.count == 0)
        sleep_watch();
    uint64_t previous = 0;
    for (size_t i = 0; i < length; i++) {
        struct qemu_instruction *instruction = api.tb_get_insn(translated, i);
        uint64_t address = api.insn_vaddr(instruction);
        sizes[i] = (uint8_t)api.insn_size(instruction);
        /* Near the end of a page, QEMU 7.2 adds the bytes that it peeked at to a Thumb size. */
        if (i > 0)
            sizes[i - 1] = (uint8_t)(address - previous);
        previous = address;
        counter_attach(instruction);
        if (settings.task.pointer)
            api.register_vcpu_mem_cb(instruction, note_any_store, QEMU_READS_NO_REGISTERS,
                                     QEMU_STORES, NULL);
        uint32_t offset = map_get(&watched, address, PLUGIN_WATCH_MEMORY);
        if (offset != MAP_NONE)
            api.register_vcpu_mem_cb(instruction, note_access, QEMU_READS_NO_REGISTERS,
                                     QEMU_LOADS_AND_STORES,
                                     (void *)((i + 1) << 8 | (uint8_t)offset));
    }
    struct block *block = find_block(api.tb_vaddr(translated), sizes, (uint32_t)length);
    api.register_vcpu_tb_exec_cb(translated, begin_block, QEMU_READS_NO_REGISTERS, block);
}

static void finish(void)
{
    if (running != &before_start)
        end_block(counter_read(running_core));
    if (settings.rtt_pointer)
        rtt_poll(&settings, running_core, &guest_clock, true);
    put_clock(PLUGIN_AWAKE, guest_clock);
}

/* QEMU aborts when the guest locks up, and the last instructions are the ones that say why. */
static void finish_on_abort(int number)
{
    (void)number;
    finish();
}

static bool read_settings(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    bool good = fread(&settings, sizeof settings, 1, file) == 1;
    for (struct plugin_watch watch; good && fread(&watch, sizeof watch, 1, file) == 1;)
        good = map_put(&watched, watch.address, watch.kind, watch.size);
    fclose(file);
    return good;
}

static bool take_argument(const char *argument)
{
    const char *equals = strchr(argument, '=');
    if (strncmp(argument, "out=", strlen("out=")) == 0)
        return trace_open(equals + 1);
    return strncmp(argument, "settings=", strlen("settings=")) == 0 && read_settings(equals + 1);
}

int qemu_plugin_install(uint64_t plugin, const void *facts, int count, char **arguments)
{
    (void)facts;
    for (int i = 0; i < count; i++) {
        if (!take_argument(arguments[i])) {
            fprintf(stderr, "fwprof's plugin: cannot use %s\n", arguments[i]);
            return -1;
        }
    }
    if (!api_find() || !counter_start())
        return -1;
    trace_record(PLUGIN_HELLO, PLUGIN_VERSION);
    bool reads_memory = memory_start(settings.big_endian);
    if (!reads_memory)
        settings.task.pointer = 0;
    bool reads_clock = sleep_start(&guest_clock, settings.keeps_pace, put_clock_between_blocks);
    trace_record(PLUGIN_ABILITIES,
                 (reads_clock ? PLUGIN_READS_CLOCK : 0) | (reads_memory ? PLUGIN_READS_MEMORY : 0));
    trace_flush();
    if (settings.needs_clock && !reads_clock)
        _Exit(EXIT_SUCCESS);
    host_on_abort(finish_on_abort);
    api_register(plugin, instrument, finish);
    return 0;
}
