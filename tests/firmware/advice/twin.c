/* Linked twice, with -DENTRY=hot_twin and cold_twin: each has a static function of one name. */
#include <stdint.h>

#ifndef ENTRY
#define ENTRY hot_twin
#define ROUNDS 1000
#endif

static volatile uint32_t state;

__attribute__((noinline)) static void churn(unsigned rounds)
{
    while (rounds--)
        state = state * 3 + (state >> 7) + ROUNDS;
}

void ENTRY(void)
{
    churn(ROUNDS);
    state++;
}

#if ROUNDS > 1
void cold_twin(void);

int main(void)
{
    ENTRY();
    cold_twin();
    return 0;
}
#endif
