#include "script.h"

int main(void)
{
    for (uint32_t round = 0; round < ROUNDS; round++)
        play_round(round);
    return 0;
}
