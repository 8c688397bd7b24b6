/*
 * Tells fwprof the guest's time and, if asked, every block of instructions that it runs, as
 * emulator/plugin_protocol.h lays down. It knows nothing of any CPU. Under -icount, QEMU runs all
 * cores on one thread, so nothing here is locked.
 *
 * Arguments: out=PATH takes the trace, watch=PATH lists instructions, blocks=on reports blocks.
 */
#include "api.h"
#include "counter.h"

#include "base/map.h"
#include "emulator/plugin_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    BUFFER_WORDS = 16384,
    BLOCKS_BETWEEN_CLOCKS = 8192,
};

/* Never freed: translated code points at it for as long as QEMU runs. */
struct block {
    uint64_t address;
    uint32_t number;
    uint32_t length;
    bool sleeps;
};

static int trace_file = -1;
static bool reports_blocks;
static uint32_t buffer[BUFFER_WORDS];
static size_t buffered;

static struct map watched;
static struct map block_numbers;
static struct block **blocks;
static size_t block_capacity;

static const struct block before_start;
static const struct block *running = &before_start;
static unsigned running_core;
static uint64_t count_at_start;
static const void *last_accessor;

static struct plugin_clock guest_clock;
static unsigned blocks_until_clock = BLOCKS_BETWEEN_CLOCKS;
static uint64_t fell_asleep_at;

static void give_up(const char *cause)
{
    fprintf(stderr, "fwprof's plugin: %s\n", cause);
    _exit(EXIT_FAILURE);
}

static void flush(void)
{
    const char *rest = (const char *)buffer;
    for (size_t left = buffered * sizeof *buffer; left > 0;) {
        ssize_t written = write(trace_file, rest, left);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            give_up("fwprof no longer takes the trace");
        rest += written;
        left -= (size_t)written;
    }
    buffered = 0;
}

static inline void put_word(uint32_t word)
{
    if (buffered == BUFFER_WORDS)
        flush();
    buffer[buffered++] = word;
}

static inline void put_record(enum plugin_record kind, uint32_t value)
{
    put_word(value << PLUGIN_KIND_BITS | kind);
}

static void put_data(const void *data, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)data + done, sizeof word);
        put_word(word);
    }
}

static void put_clock(bool asleep)
{
    guest_clock.address = running->address;
    put_record(PLUGIN_CLOCK, asleep);
    put_data(&guest_clock, sizeof guest_clock);
    flush();
    blocks_until_clock = BLOCKS_BETWEEN_CLOCKS;
}

static uint64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* A fault or a device access can end a block early, which only the counter shows. */
static inline void end_block(uint64_t count)
{
    uint64_t ran = count - count_at_start;
    guest_clock.instructions += ran;
    guest_clock.in_same_block += ran;
    if (ran != running->length && reports_blocks)
        put_record(PLUGIN_CUT, (uint32_t)ran);
    /* While a guest sleeps, its clock follows the host's. */
    if (running->sleeps)
        guest_clock.slept += nanoseconds() - fell_asleep_at;
}

static void begin_block(unsigned core, void *data)
{
    const struct block *block = data;
    uint64_t count = counter_read(running_core);
    end_block(count);
    if (core != running_core) {
        running_core = core;
        count = counter_read(core);
        if (reports_blocks)
            put_record(PLUGIN_CORE, core);
    }
    if (block->address != running->address)
        guest_clock.in_same_block = 0;
    bool woke = running->sleeps;
    running = block;
    count_at_start = count;
    last_accessor = NULL;
    if (reports_blocks)
        put_record(PLUGIN_RUN, block->number);
    if (--blocks_until_clock == 0 || block->sleeps || woke)
        put_clock(block->sleeps);
    if (block->sleeps)
        fell_asleep_at = nanoseconds();
}

static void note_access(unsigned core, uint32_t access, uint64_t address, void *accessor)
{
    (void)core;
    /* One address is enough for an instruction that moves many registers. */
    if (accessor == last_accessor)
        return;
    last_accessor = accessor;
    put_record(qemu_plugin_mem_is_store(access) ? PLUGIN_STORE : PLUGIN_LOAD, 0);
    put_word((uint32_t)address);
}

static bool is_watched(uint64_t address, enum plugin_watch_kind kind)
{
    return map_get(&watched, address, kind) != MAP_NONE;
}

static struct block *define_block(uint64_t address, const uint32_t *sizes, uint32_t length)
{
    size_t number = block_numbers.count;
    if (number == block_capacity) {
        block_capacity = 2 * block_capacity + 1024;
        blocks = realloc(blocks, block_capacity * sizeof(void *));
    }
    struct block *block = malloc(sizeof *block);
    if (!blocks || !block || number == PLUGIN_MAX_BLOCKS)
        give_up("out of memory");
    *block = (struct block){.address = address, .number = (uint32_t)number, .length = length};
    blocks[number] = block;
    for (uint32_t i = 0; i < length; address += sizes[i++])
        block->sleeps |= is_watched(address, PLUGIN_WATCH_SLEEP);
    if (reports_blocks) {
        put_record(PLUGIN_DEFINE, length);
        put_data(&block->address, sizeof block->address);
        put_data(sizes, length * sizeof *sizes);
    }
    return block;
}

/* QEMU translates the same code again and again, and that must not use up memory. */
static struct block *find_block(uint64_t address, const uint32_t *sizes, uint32_t length)
{
    uint32_t hash = 0;
    for (uint32_t i = 0; i < length; i++)
        hash = hash * 31 + sizes[i];
    uint32_t number = map_get(&block_numbers, address, map_pack(length, hash));
    if (number != MAP_NONE)
        return blocks[number];
    struct block *block = define_block(address, sizes, length);
    if (!map_put(&block_numbers, address, map_pack(length, hash), block->number))
        give_up("out of memory");
    return block;
}

static void instrument(uint64_t plugin, struct qemu_block *translated)
{
    (void)plugin;
    uint32_t sizes[PLUGIN_MAX_BLOCK_LENGTH];
    size_t length = qemu_plugin_tb_n_insns(translated);
    if (length > PLUGIN_MAX_BLOCK_LENGTH)
        give_up("this QEMU makes longer blocks than were foreseen");
    if (length == 0)
        return;
    uint64_t previous = 0;
    for (size_t i = 0; i < length; i++) {
        struct qemu_instruction *instruction = qemu_plugin_tb_get_insn(translated, i);
        uint64_t address = qemu_plugin_insn_vaddr(instruction);
        sizes[i] = (uint32_t)qemu_plugin_insn_size(instruction);
        /* Near the end of a page, QEMU 7.2 adds the bytes that it peeked at to a Thumb size. */
        if (i > 0)
            sizes[i - 1] = (uint32_t)(address - previous);
        previous = address;
        counter_attach(instruction);
        if (is_watched(address, PLUGIN_WATCH_MEMORY))
            qemu_plugin_register_vcpu_mem_cb(instruction, note_access, QEMU_READS_NO_REGISTERS,
                                             QEMU_LOADS_AND_STORES, (void *)(uintptr_t)~address);
    }
    struct block *block = find_block(qemu_plugin_tb_vaddr(translated), sizes, (uint32_t)length);
    qemu_plugin_register_vcpu_tb_exec_cb(translated, begin_block, QEMU_READS_NO_REGISTERS, block);
}

static void finish(uint64_t plugin, void *data)
{
    (void)plugin;
    (void)data;
    if (running != &before_start)
        end_block(counter_read(running_core));
    put_clock(false);
}

/* QEMU aborts when the guest locks up, and the last instructions are the ones that say why. */
static void finish_on_abort(int number)
{
    (void)number;
    finish(0, NULL);
}

static bool read_watches(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    bool good = true;
    for (struct plugin_watch watch; good && fread(&watch, sizeof watch, 1, file) == 1;)
        good = map_put(&watched, watch.address, watch.kind, 0);
    fclose(file);
    return good;
}

static bool take_argument(const char *argument)
{
    const char *equals = strchr(argument, '=');
    if (strncmp(argument, "out=", strlen("out=")) == 0) {
        trace_file = open(equals + 1, O_WRONLY | O_CLOEXEC);
        return trace_file >= 0;
    }
    if (strncmp(argument, "watch=", strlen("watch=")) == 0)
        return read_watches(equals + 1);
    reports_blocks = strcmp(argument, "blocks=on") == 0;
    return reports_blocks || strcmp(argument, "blocks=off") == 0;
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
    if (trace_file < 0 || !counter_start())
        return -1;
    put_record(PLUGIN_HELLO, PLUGIN_VERSION);
    flush();
    struct sigaction action = {.sa_handler = finish_on_abort};
    sigaction(SIGABRT, &action, NULL);
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, instrument);
    qemu_plugin_register_atexit_cb(plugin, finish, NULL);
    return 0;
}
