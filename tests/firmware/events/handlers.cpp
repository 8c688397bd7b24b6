/* An interrupt that does not know of the profiler, and spans of known functions, in C++. */
#include "../sampling/work.h"
#include "fwprof.h"

extern "C" void BOARD_TIMER0_HANDLER()
{
    ticker_acknowledge();
    minor(300);
}

struct Span {
    const char *name;
    explicit Span(const char *text) : name(text)
    {
        FWPROF_SPAN_BEGIN(name);
    }
    ~Span()
    {
        FWPROF_SPAN_END(name);
    }
};

extern "C" __attribute__((noinline)) void filter(uint32_t turns)
{
    major(turns);
    __asm__ volatile("");
}

int main()
{
    int evaluated = 0;
    ticker_start(700);
    for (uint32_t pass = 0; pass < 300; pass++) {
        FWPROF_VALUE("pass", evaluated++);
        Span span("filtering");
        filter(2000 + 40 * (pass * 7 % 100));
    }
    TIMER0(0) = 0;
    FWPROF_MARK("done");
    fwprof_trigger();
#ifdef FWPROF_DISABLE
    return evaluated;
#else
    return evaluated - 300;
#endif
}
