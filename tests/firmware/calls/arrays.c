/* Arrays on the stack, of many sizes, which hold whatever earlier calls left there. */
static volatile int sink;

__attribute__((noinline)) static void work(void)
{
    for (int i = 0; i < 100; i++)
        sink = i;
}

__attribute__((noinline)) static int with_array(int size)
{
    volatile char array[size];
    array[0] = 0;
    work();
    return array[0];
}

int main(void)
{
    for (volatile int size = 10; size < 800; size += 20)
        sink = with_array(size);
    return 0;
}
