/* The motor, its ADC, a flash memory and a radio. QEMU has none, so they are simulated. */
#ifndef DEVICES_H
#define DEVICES_H

#include "kernel.h"

#define ADC_READINGS 32
#define FLASH_PAGE_BYTES 60

/* A conversion takes 200 us. Its interrupt gives adc_done, and the readings are then ready. */
void adc_start(void);
extern struct semaphore adc_done;
extern int16_t adc_readings[ADC_READINGS];

void motor_drive(float power);

/* The caller spins for about 5 ms. */
void flash_erase_page(void);
void flash_write(size_t offset, const void *bytes, size_t size);

void radio_send(const uint8_t *packet, size_t size, uint32_t check);

#endif
