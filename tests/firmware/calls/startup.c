/*
 * A whole project, start-up code and runtime included, that is built with the instrumenting flag.
 * It boots on one kind of garbage after another, each time followed by a warm reset, and checks
 * that the hooks write nowhere but in the profiler's own memory. Then it dumps 100 calls of `work`.
 */
#include "fwprof.h"

#define REAL __attribute__((noinline, used))
#define OUTSIDE_BSS __attribute__((section(".noinit")))
#define BLOCK_WORDS 512
#define TIMER0 ((volatile uint32_t *)0x40000000)

enum {
    PATTERNS = 12,
    WRITE_STRING = 4,
    EXIT = 0x18,
    SUCCESS = 0x20026,
    FAILURE = 0x20024
};

extern uint32_t code_start[], code_end[], bss_start[], bss_end[], spare_end[], stack_top[];
extern uint32_t fwprof_root[9];

/* Start-up clears the one before the runtime's variables, and the other after them. */
__attribute__((section(".first"))) static uint32_t first_block[BLOCK_WORDS];
__attribute__((section(".last"))) static uint32_t last_block[BLOCK_WORDS];
static struct fwprof_config config;
OUTSIDE_BSS static volatile uint32_t boots;

FWPROF_NO_HOOKS static void semihost(uintptr_t operation, uintptr_t argument)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(const char *text)
{
    semihost(WRITE_STRING, (uintptr_t)text);
}

FWPROF_NO_HOOKS static void require(bool condition, const char *what)
{
    if (condition)
        return;
    semihost(WRITE_STRING, (uintptr_t)what);
    semihost(EXIT, FAILURE);
}

FWPROF_NO_HOOKS static void fault(void)
{
    require(false, "a fault\n");
}

FWPROF_NO_HOOKS static void fill(uint32_t pattern)
{
    static const uint32_t constants[] = {0, 0xffffffff, 0xa5a5a5a5, 0xdeadbeef, 1};
    uint32_t random = pattern;
    for (volatile uint32_t *word = bss_start; word < spare_end; word++) {
        random = random * 1664525 + 1013904223;
        *word = pattern < 5 ? constants[pattern] : pattern == 5 ? (uintptr_t)word : random;
    }
}

/* Of the code, the variables and the RAM after them, but for the block and the root if asked. */
FWPROF_NO_HOOKS static uint32_t checksum(const uint32_t *block)
{
    uint32_t sum = 0;
    for (const volatile uint32_t *word = code_start; word != code_end; word++)
        sum = sum * 31 + *word;
    for (const volatile uint32_t *word = bss_start; word < spare_end; word++)
        if (!block || ((uintptr_t)word - (uintptr_t)block >= sizeof first_block &&
                       (uintptr_t)word - (uintptr_t)fwprof_root >= sizeof fwprof_root))
            sum = sum * 31 + *word;
    return sum;
}

REAL void work(void)
{
    __asm__ volatile("");
}

REAL void set_up_clocks(void)
{
    work();
    work();
}

REAL void clear_byte(volatile uint8_t *byte)
{
    *byte = 0;
}

REAL void start_up(const uint32_t *old_block)
{
    uint32_t before = checksum(old_block);
    set_up_clocks();
    require(checksum(old_block) == before, "a stray write before start-up\n");
    for (uint8_t *byte = (uint8_t *)bss_start; byte < (uint8_t *)bss_end; byte++)
        clear_byte(byte);
    for (const volatile uint32_t *word = bss_start; word < bss_end; word++)
        require(*word == 0, "a write to a variable that had been cleared\n");
}

REAL void run(uint32_t *block)
{
    config.memory = block;
    config.memory_size = sizeof first_block;
#ifdef FWPROF_TIMED
    static const struct fwprof_clock clock = {
        .counter = TIMER0 + 1, .hz = 25000000, .counts_down = true};
    TIMER0[2] = UINT32_MAX;
    TIMER0[0] = 1;
    config.clock = &clock;
    config.tables = &fwprof_timed_calls;
#else
    config.tables = &fwprof_counted_calls;
#endif
    require(fwprof_start(&config) == FWPROF_OK, "no start\n");
    for (int i = 0; i < 100; i++)
        work();
    clear_byte((volatile uint8_t *)spare_end);
}

FWPROF_NO_HOOKS __attribute__((used)) void reset(void)
{
    uint32_t boot = boots++;
    uint32_t *block = boot & 2 ? last_block : first_block;
    bool warm = boot & 1;
    if (!warm)
        fill(boot >> 1);
    uint32_t code = code_start[0];
    start_up(warm ? block : NULL);
    require(code_start[0] == code, "a write through a null pointer\n");
    run(block);
    if (boots < 2 * PATTERNS)
        __asm__ volatile("mov sp, %0\n bx %1" ::"r"(stack_top), "r"(reset));
    fwprof_dump(print);
    semihost(EXIT, SUCCESS);
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))stack_top, reset, fault, fault};
