/* Functions with the same code, and aliases. Linked, but never run. */
volatile int sink;

/* GCC folds these two by itself. */
__attribute__((noinline)) static int left(int value)
{
    return value * sink + 3;
}

__attribute__((noinline)) static int right(int value)
{
    return value * sink + 3;
}

/* Only a linker can fold these. */
__attribute__((noinline)) int upper(int value)
{
    return value * sink + 5;
}

__attribute__((noinline)) int lower(int value)
{
    return value * sink + 5;
}

__attribute__((noinline)) void default_handler(void)
{
    sink++;
}

void timer_handler(void) __attribute__((weak, alias("default_handler")));
void uart_handler(void) __attribute__((alias("default_handler")));

int main(void)
{
    timer_handler();
    uart_handler();
    return left(sink) + right(sink) + upper(sink) + lower(sink);
}
