#include <stdio.h>

int main(void)
{
    printf("the answer is %.1f\n", 6 * 7.0);
    return 0;
}
