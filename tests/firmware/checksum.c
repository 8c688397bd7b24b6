/* A program with one hot line, an inlined function and a call, for annotating. */
static unsigned char data[256];
static volatile unsigned sink;

static inline unsigned mix(unsigned sum)
{
    return sum << 5 ^ sum >> 27; /* inlined line */
}

__attribute__((noipa)) static unsigned finish(unsigned sum)
{
    for (int i = 0; i < 100; i++)
        sink = sum;
    return sum;
}

__attribute__((noipa)) static unsigned checksum(const unsigned char *bytes, unsigned size)
{
    unsigned sum = 1; /* cold line */
    for (unsigned i = 0; i < size; i++)
        sum = mix(sum) * 31 + bytes[i]; /* hot line */
    return finish(sum) + 1;             /* calling line */
}

__attribute__((noipa)) static void never_runs(void)
{
    sink = 0;
}

int main(void)
{
    for (int round = 0; round < 20; round++)
        sink = checksum(data, sizeof data);
    if (sink == 1)
        never_runs();
    return 0;
}
