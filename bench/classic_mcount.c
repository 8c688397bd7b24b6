/*
 * A model of the BSD design of mcount, to measure beside ours: an index with an entry for every
 * four bytes of code leads to a list of callees, and the one that is called moves to the front.
 */
#include <stdint.h>

enum {
    CODE_SIZE = 512 * 1024,
    ARC_LIMIT = 8192,
    ON = 0,
    BUSY = 1,
    FULL = 2
};

struct arc {
    uintptr_t callee;
    uint32_t count;
    uint16_t next;
};

static uint16_t lists[CODE_SIZE / 4];
static struct arc arcs[ARC_LIMIT];

/* Not static: the code's range is known only at run time. */
struct {
    volatile int state;
    uintptr_t low, size;
    uint16_t *lists;
    struct arc *arcs;
    unsigned used;
} classic = {ON, 0, CODE_SIZE, lists, arcs, 0};

__attribute__((used)) void classic_count(uintptr_t site, uintptr_t callee)
{
    if (classic.state != ON || site - classic.low >= classic.size)
        return;
    classic.state = BUSY;
    uint16_t *list = &classic.lists[(site - classic.low) / 4], *link = list;
    while (*link && classic.arcs[*link].callee != callee)
        link = &classic.arcs[*link].next;
    if (!*link) {
        if (++classic.used == ARC_LIMIT) {
            classic.state = FULL;
            return;
        }
        *link = (uint16_t)classic.used;
        classic.arcs[*link].callee = callee;
    }
    uint16_t found = *link;
    classic.arcs[found].count++;
    if (link != list) {
        *link = classic.arcs[found].next;
        classic.arcs[found].next = *list;
        *list = found;
    }
    classic.state = ON;
}

__attribute__((naked)) void __gnu_mcount_nc(void)
{
    __asm__("push {r0-r3, lr}\n"
            "mov r1, lr\n"
            "ldr r0, [sp, #20]\n"
            "bl classic_count\n"
            "pop {r0-r3, ip, lr}\n"
            "bx ip");
}
