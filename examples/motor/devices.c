#include "devices.h"

#include "board.h"

/* The second half of the MPS2's dual timer plays the ADC. */
#define TIMER_LOAD BOARD_REGISTER32(0x40002020)
#define TIMER_CONTROL BOARD_REGISTER32(0x40002028)
#define TIMER_CLEAR BOARD_REGISTER32(0x4000202c)
#define NVIC_ENABLE BOARD_REGISTER32(0xe000e100)
#define NVIC_PRIORITIES ((volatile uint8_t *)0xe000e400)
#define ONE_SHOT_WITH_INTERRUPT 0xa3u
#define ADC_IRQ 10
#define CONVERSION_TICKS (BOARD_CPU_HZ / 5000)

#define ERASE_POLLS 26000
#define WRITE_POLLS 10

struct semaphore adc_done;
int16_t adc_readings[ADC_READINGS];

static int32_t speed;
static volatile uint8_t flash[FLASH_PAGE_BYTES];
static volatile uint32_t flash_busy;
static volatile uint32_t radio_data;

void adc_start(void)
{
    NVIC_PRIORITIES[ADC_IRQ] = KERNEL_PRIORITY;
    NVIC_ENABLE = 1u << ADC_IRQ;
    TIMER_CONTROL = 0;
    TIMER_LOAD = CONVERSION_TICKS;
    TIMER_CONTROL = ONE_SHOT_WITH_INTERRUPT;
}

void IRQ10_Handler(void)
{
    static uint32_t noise = 1;
    TIMER_CLEAR = 1;
    for (int i = 0; i < ADC_READINGS; i++) {
        noise = noise * 1664525 + 1013904223;
        adc_readings[i] = (int16_t)(speed + (int32_t)(noise >> 24) - 128);
    }
    semaphore_give(&adc_done);
}

void motor_drive(float power)
{
    speed += ((int32_t)power - speed) / 16;
}

void flash_erase_page(void)
{
    for (flash_busy = ERASE_POLLS; flash_busy; flash_busy--) {
    }
}

void flash_write(size_t offset, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        flash[offset + i] = ((const uint8_t *)bytes)[i];
        for (flash_busy = WRITE_POLLS; flash_busy; flash_busy--) {
        }
    }
}

void radio_send(const uint8_t *packet, size_t size, uint32_t check)
{
    for (size_t i = 0; i < size; i++)
        radio_data = packet[i];
    radio_data = check;
}
