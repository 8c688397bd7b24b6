#include "../control.h"
#include "../hal.h"

int main(void)
{
    hal_init();
    for (;;) {
        uint32_t tick = hal_next_tick();
        uint32_t temperature = control_step();
        if (tick % 500 == 0)
            log_value("millidegrees", temperature);
    }
}
