#include "../control.h"
#include "../hal.h"

void profiler_start(void);
void profiler_send(void);

int main(void)
{
    hal_init();
    profiler_start();
    for (;;) {
        uint32_t tick = hal_next_tick();
        uint32_t temperature = control_step();
        if (tick % 500 == 0)
            log_value("millidegrees", temperature);
        profiler_send();
    }
}
