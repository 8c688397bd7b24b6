/* A program that knows nothing of the profiler. */
__attribute__((noinline)) static void spin(void)
{
    for (unsigned i = 0; i < 1000000; i++)
        __asm__ volatile("");
}

int main(void);

int main(void)
{
    spin();
    return 0;
}
