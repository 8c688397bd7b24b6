/* Sends the latest speeds at every other tick, and now and then their median. */
#include "devices.h"
#include "motor.h"

#include <string.h>

#define PACKETS_PER_MEDIAN 223
#define CRC_POLYNOMIAL 0xedb88320u

static int16_t copy[HISTORY_LENGTH];

__attribute__((noinline)) static void sort(int16_t *values)
{
    for (int i = 1; i < HISTORY_LENGTH; i++) {
        int16_t value = values[i];
        int place = i;
        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
}

__attribute__((noinline)) static int16_t median_speed(void)
{
    interrupts_off();
    memcpy(copy, history, sizeof copy);
#ifdef FIX_MASKING
    interrupts_on();
    sort(copy);
#else
    sort(copy);
    interrupts_on();
#endif
    return copy[HISTORY_LENGTH / 2];
}

__attribute__((noinline)) static uint32_t checksum(const uint8_t *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
    }
    return ~crc;
}

void telemetry_task(void)
{
    static struct {
        int16_t median;
        int16_t speeds[HISTORY_LENGTH];
    } packet;
    for (unsigned count = 1;; count++) {
        sleep_until(2 * count);
        if (count % PACKETS_PER_MEDIAN == 0)
            packet.median = median_speed();
        interrupts_off();
        memcpy(packet.speeds, history, sizeof history);
        interrupts_on();
        const uint8_t *bytes = (const uint8_t *)&packet;
        radio_send(bytes, sizeof packet, checksum(bytes, sizeof packet));
    }
}
