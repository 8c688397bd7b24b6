/* 70% in `major` and 30% in `minor`, on any CPU. With -DINHIBIT, RISC-V's mcycle stands still at
 * first. */
#include <fwprof.h>

#define WORK(name)                                             \
    __attribute__((noinline)) static void name(unsigned turns) \
    {                                                          \
        while (--turns)                                        \
            __asm__ volatile("# " #name : "+r"(turns));        \
    }

WORK(major)
WORK(minor)

#ifdef INHIBIT
void __real_board_before_main(void);
void __wrap_board_before_main(void);

FWPROF_NO_HOOKS void __wrap_board_before_main(void)
{
    __asm__ volatile("csrsi 0x320, 1");
    __real_board_before_main();
}
#endif

int main(void)
{
    for (unsigned i = 0; i < 400; i++) {
        major(7000);
        minor(3000);
    }
    return 0;
}
