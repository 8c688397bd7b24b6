/*
 * Unmodified firmware with known shares: `sixty` and `ten` in flash, and `thirty` in RAM, all
 * called from `work`, which `main` calls. It builds for any Cortex-M.
 *
 * -DSLEEP        sleeps in WFI for 80% of the time; with -DSLEEP_MASKED, inside cpsid and cpsie
 * -DPADDING=N    puts N bytes of cold code between `sixty` and `ten`
 * -DSEMIHOSTING  prints a dot by semihosting now and then
 * -DITM_LOG      prints a line to ITM port 0 now and then
 * -DVARIANT=N    changes the code of `sixty`, and nothing else
 * -DALL_IN_FLASH leaves `thirty` in flash
 */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define ITM_READY REGISTER(0xe0000000)
#define ITM_BYTE (*(volatile uint8_t *)0xe0000000)
#define ITM_ENABLED_PORTS REGISTER(0xe0000e00)

#define TEXT(value) #value
#define NUMBER(value) TEXT(value)
#ifndef VARIANT
#define VARIANT 0
#endif
#ifdef ALL_IN_FLASH
#define THIRTY_SECTION ".text.thirty"
#else
#define THIRTY_SECTION ".ram_code"
#endif

/* With its return, a function of this takes 2 * turns + 3 instructions. */
#define SPIN(turns)                                                                            \
    __asm__ volatile(".syntax unified\n"                                                       \
                     "movs r3, #" NUMBER(VARIANT) "\n"                                         \
                                                  "ldr r3, =" NUMBER(turns) "\n"               \
                                                                            "1: subs r3, #1\n" \
                                                                            "bne 1b" ::        \
                                                                                : "r3", "cc")

/* A round takes about 5,000 cycles, so the callers' own share is 0.3%. */
enum {
    SLEEP_PERIOD = 25013
};

/* What a test writes to `command`, for the firmware to do after the round. */
enum {
    COMMAND_BREAKPOINT = 1,
    COMMAND_FAULT = 2,
    COMMAND_SPIN = 3,
};

volatile uint32_t command;
volatile uint32_t rounds;
volatile uint32_t ticked;
extern uint32_t data_load[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

void reset_handler(void);
void fault_handler(void);
void tick_handler(void);
void sixty(void);
void thirty(void);
void ten(void);
void work(void);
void idle(void);
void obey(void);
int main(void);

__attribute__((noinline, section(".text.a"))) void sixty(void)
{
    SPIN(1498);
}

#ifdef PADDING
__asm__(".section .text.b, \"ax\"\n"
        ".type cold, %function\n"
        "cold: .space " NUMBER(PADDING) "\n"
                                        ".size cold, . - cold\n"
                                        ".text");
#endif

__attribute__((noinline, section(THIRTY_SECTION))) void thirty(void)
{
    SPIN(748);
}

__attribute__((noinline, section(".text.c"))) void ten(void)
{
    SPIN(248);
}

__attribute__((noinline)) void work(void)
{
    /* RAM is out of a branch's reach, and the linker's veneer would be one more function. */
    void (*volatile in_ram)(void) = thirty;
    sixty();
    in_ram();
    ten();
    rounds++;
}

__attribute__((noinline)) void idle(void)
{
#ifdef SLEEP_MASKED
    __asm__ volatile("cpsid i\nwfi\ncpsie i");
#else
    __asm__ volatile("wfi");
#endif
}

__attribute__((noinline)) void obey(void)
{
    if (command == COMMAND_BREAKPOINT)
        __asm__ volatile("bkpt 1");
    if (command == COMMAND_FAULT)
        __asm__ volatile("udf 0");
    if (command == COMMAND_SPIN)
        __asm__ volatile("b .");
}

static void print_now_and_then(void)
{
#ifdef SEMIHOSTING
    if (rounds % 64 == 0)
        __asm__ volatile("movs r0, #3\nmov r1, %0\nbkpt 0xab" ::"r"(".") : "r0", "r1", "cc");
#endif
#ifdef ITM_LOG
    for (const char *text = "hello\n"; rounds % 64 == 0 && ITM_ENABLED_PORTS & 1 && *text; text++) {
        while (!ITM_READY)
            continue;
        ITM_BYTE = (uint8_t)*text;
    }
#endif
}

__attribute__((noinline)) int main(void)
{
#ifdef SLEEP
    SYSTICK_RELOAD = SLEEP_PERIOD - 1;
    SYSTICK_CONTROL = 7;
#endif
    for (;;) {
        work();
        print_now_and_then();
        if (command)
            obey();
#ifdef SLEEP
        /* A debugger's halt ends WFI too. */
        while (!ticked)
            idle();
        ticked = 0;
#endif
    }
}

void reset_handler(void)
{
    const volatile uint32_t *from = data_load;
    for (volatile uint32_t *to = data_start; to != data_end;)
        *to++ = *from++;
    for (volatile uint32_t *to = bss_start; to != bss_end;)
        *to++ = 0;
    main();
    for (;;)
        continue;
}

void fault_handler(void)
{
    for (;;)
        continue;
}

void tick_handler(void)
{
    ticked = 1;
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[15])(void);
} vectors = {stack_top, {reset_handler, fault_handler, fault_handler, [14] = tick_handler}};
