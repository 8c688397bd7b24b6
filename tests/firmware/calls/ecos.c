/* The same as obedient.c, with tables that have the symbols and the layout of eCos's package. */
#include "scenario.h"

#define KEPT __attribute__((used)) static volatile

struct arc {
    uint32_t next;
    uint8_t tags[4];
    uint32_t caller, callee, count;
};

KEPT struct {
    char cookie[4];
    uint32_t version, spare[3];
} profile_gmon_hdr = {"gmon"};

KEPT struct {
    uint32_t low, high, bins, rate;
    char unit[15], abbreviation;
} profile_hist_hdr = {0, 0x1000 - 1, 0x400, 0, "seconds", 's'};

KEPT uint16_t *volatile profile_hist_data;
KEPT struct arc *volatile profile_arc_records;
KEPT int profile_enabled, profile_reset_pending;
#ifdef NO_CALL_GRAPH
#define profile_arc_next unknown_next
#define profile_arc_overflow unknown_overflow
#endif
KEPT int profile_arc_next = 1, profile_arc_overflow;

volatile uint32_t go, rounds, started;
static uint16_t bins[0x400];
static struct arc arcs[4];

static void count(void (*callee)(void), uintptr_t site, unsigned slot)
{
    if (!profile_enabled && profile_reset_pending) {
        memset(bins, 0, sizeof bins);
        memset(arcs, 0, sizeof arcs);
        profile_reset_pending = 0;
        profile_enabled = 1;
    }
    bins[(uintptr_t)callee / 4 + 1]++;
    arcs[slot].caller = site;
    arcs[slot].callee = (uintptr_t)callee + 4;
    arcs[slot].count++;
    profile_arc_next = 3;
}

REAL void thrice(void)
{
    count(thrice, (uintptr_t)__builtin_return_address(0), 2);
    spin(1);
}

REAL void once(void)
{
    count(once, (uintptr_t)__builtin_return_address(0), 1);
    for (volatile int i = 0; i < 3; i++)
        thrice();
}

int main(void)
{
    while (!go)
        continue;
    profile_gmon_hdr.version = 1;
    profile_hist_hdr.rate = 100;
    profile_arc_overflow = 0;
#ifdef NO_CALL_GRAPH
    profile_arc_records = 0;
#else
    profile_arc_records = arcs;
#endif
    profile_hist_data = bins;
    profile_enabled = 1;
    started = 1;
    for (;;) {
        while (!rounds)
            continue;
        once();
        rounds--;
    }
}
