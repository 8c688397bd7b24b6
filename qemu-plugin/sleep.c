/*
 * The plugin interface has no clock, so this borrows a timer of QEMU's own. Its callback runs on
 * the cores' thread between blocks, which is the only place where the clock may be read.
 *
 * The timer is always set to expire with the machine's next one. That also mends -icount sleep=off:
 * a periodic timer sets itself again before it raises its interrupt, and QEMU, finding the core
 * still asleep, would jump ahead a second time and lose a tick. It never jumps past a due timer.
 */
#include "sleep.h"

#include "system.h"

#include <stddef.h>

enum {
    /* A sleep that was not announced is noticed within this long. */
    LONGEST_UNWATCHED = NANOSECONDS / 100,
    /* QEMU cannot stop while the plugin waits. */
    LONGEST_WAIT = NANOSECONDS / 4,

    QEMU_VIRTUAL_CLOCK = 1,
    QEMU_ALL_BUT_EXTERNAL_TIMERS = ~1,
};

static struct {
    int64_t (*now)(int clock);
    int64_t (*until_next_timer)(int clock, int attributes);
    int64_t (*instructions)(void);
    int64_t (*time_of_instructions)(int64_t count);
    void (*create_timer)(void *timer, void *group, int clock, int scale, int attributes,
                         void (*expired)(void *), void *data);
    void (*set_timer)(void *timer, int64_t time);
} qemu;

static bool reads_clock;
static uint64_t timer[32]; /* Room for a QEMUTimer, which takes 6. */
static int64_t due;
static int64_t time_before_start = -1;

static struct plugin_clock *guest_clock;
static void (*report_state)(enum plugin_state);
static bool asleep;
static bool paced;
static uint64_t started_at;
static uint64_t fell_asleep_at;

static void take_time(int64_t now)
{
    int64_t idle = now - qemu.time_of_instructions(qemu.instructions());
    if (time_before_start < 0)
        time_before_start = idle;
    int64_t more = idle - time_before_start - (int64_t)guest_clock->slept;
    if (more <= 0)
        return;
    guest_clock->slept += (uint64_t)more;
    if (due > 0 && now > due)
        guest_clock->overslept += (uint64_t)(now - due < more ? now - due : more);
    report_state(asleep ? PLUGIN_ASLEEP : PLUGIN_AWAKE);
}

static void timer_expired(void *data)
{
    (void)data;
    int64_t now = qemu.now(QEMU_VIRTUAL_CLOCK);
    take_time(now);
    int64_t wait = qemu.until_next_timer(QEMU_VIRTUAL_CLOCK, QEMU_ALL_BUT_EXTERNAL_TIMERS);
    if (asleep && wait < 0) {
        due = 0;
        return;
    }
    if (!asleep && (wait < 0 || wait > LONGEST_UNWATCHED))
        wait = LONGEST_UNWATCHED;
    due = now + (wait > 0 ? wait : 1);
    qemu.set_timer(timer, due);
}

static void expire_after_block(void)
{
    due = 0;
    qemu.set_timer(timer, due);
}

bool sleep_start(struct plugin_clock *clock, bool keeps_pace, void (*report)(enum plugin_state))
{
    guest_clock = clock;
    report_state = report;
    paced = keeps_pace;
    reads_clock = exports_find("qemu_clock_get_ns", &qemu.now) &&
                  exports_find("qemu_clock_deadline_ns_all", &qemu.until_next_timer) &&
                  exports_find("icount_get_raw", &qemu.instructions) &&
                  exports_find("icount_to_ns", &qemu.time_of_instructions) &&
                  exports_find("timer_init_full", &qemu.create_timer) &&
                  exports_find("timer_mod_ns", &qemu.set_timer);
    return reads_clock;
}

void sleep_watch(void)
{
    started_at = host_time();
    if (!reads_clock)
        return;
    qemu.create_timer(timer, NULL, QEMU_VIRTUAL_CLOCK, 1, 0, timer_expired, NULL);
    expire_after_block();
}

void sleep_begin(void)
{
    asleep = true;
    if (reads_clock)
        expire_after_block();
    else
        fell_asleep_at = host_time();
}

/* Here, and not in the timer's callback, QEMU holds no lock, and goes on taking input. */
static void keep_pace(void)
{
    int64_t ahead = (int64_t)(started_at + guest_clock->slept - host_time());
    if (ahead > 0)
        host_sleep(ahead < LONGEST_WAIT ? ahead : LONGEST_WAIT);
}

void sleep_end(void)
{
    asleep = false;
    if (!reads_clock) {
        guest_clock->slept += host_time() - fell_asleep_at;
        return;
    }
    if (due == 0)
        expire_after_block();
    if (paced)
        keep_pace();
}
