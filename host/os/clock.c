#include "os/clock.h"

#include "os/system.h"

double clock_now(void)
{
    return (double)uv_hrtime() / 1e9;
}

double clock_calendar(void)
{
    uv_timeval64_t now = {0};
    uv_gettimeofday(&now);
    return (double)now.tv_sec + now.tv_usec / 1e6;
}

void clock_sleep(double seconds)
{
    if (seconds > 0)
        system_sleep(seconds);
}
