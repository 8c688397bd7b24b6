/* At each tick, measures the motor's speed and sets its power. That must be done by the next. */
#include "devices.h"
#include "motor.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef SECONDS
#define SECONDS 4
#endif

int16_t history[HISTORY_LENGTH];

__attribute__((noinline)) static float smooth(float speed)
{
    for (int i = 0; i < ADC_READINGS; i++) {
        float reading = adc_readings[i];
#ifdef FIX_ARITHMETIC
        speed = 0.9f * speed + 0.1f * reading;
#else
        speed = (float)(0.9 * speed + 0.1 * reading);
#endif
    }
    return speed;
}

static float measure(void)
{
    static float speed;
    FWPROF_SPAN_BEGIN("measure");
    adc_start();
    semaphore_take(&adc_done);
    FWPROF_SPAN_END("measure");
    speed = smooth(speed);
    return speed;
}

static void regulate(float speed)
{
    static float integral;
    mutex_lock(&settings_lock);
    float error = settings.wanted_speed - speed;
    integral += settings.integral_gain * error;
    motor_drive(settings.gain * error + integral);
    mutex_unlock(&settings_lock);
}

void control_task(void)
{
    unsigned passes = 0;
    unsigned missed = 0;
    while (kernel_ticks < SECONDS * TICK_HZ) {
        uint32_t tick = kernel_ticks + 1;
        sleep_until(tick);

        FWPROF_SPAN_BEGIN("control pass");
        float speed = measure();
        regulate(speed);
        FWPROF_SPAN_END("control pass");

        FWPROF_VALUE("speed", speed);
        history[passes++ % HISTORY_LENGTH] = (int16_t)speed;
        if (kernel_ticks != tick) {
            FWPROF_MARK("deadline missed");
            missed++;
        }
    }
    printf("%u of %u passes missed their deadline\n", missed, passes);
    exit(0);
}
