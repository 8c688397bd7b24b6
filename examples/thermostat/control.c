#include "control.h"

enum {
    READINGS = 64,
    TARGET = 21000,
    OUTSIDE = 8000,
    FULL_POWER = 1000,
};

static int32_t room = OUTSIDE;

void read_sensor(int32_t *readings)
{
    static uint32_t noise = 1;
    for (int i = 0; i < READINGS; i++) {
        noise = noise * 1664525 + 1013904223;
        readings[i] = room + (int32_t)(noise >> 24) - 128;
    }
}

int32_t median(int32_t *readings)
{
    for (int i = 1; i < READINGS; i++) {
        int32_t reading = readings[i];
        int place = i;
        for (; place > 0 && readings[place - 1] > reading; place--)
            readings[place] = readings[place - 1];
        readings[place] = reading;
    }
    return readings[READINGS / 2];
}

void drive_heater(int32_t temperature)
{
    int32_t power = 2 * (TARGET - temperature);
    power = power < 0 ? 0 : power > FULL_POWER ? FULL_POWER : power;
    room += (20 * power - (room - OUTSIDE)) / 500;
}

uint32_t control_step(void)
{
    int32_t readings[READINGS];
    read_sensor(readings);
    int32_t temperature = median(readings);
    drive_heater(temperature);
    return (uint32_t)temperature;
}
