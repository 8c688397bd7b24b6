/* Sends the stream from a UART's interrupt. Polling would spend the time that is being measured. */
#include <zephyr/drivers/uart.h>

#include "module.h"

/* How often to look for more, once all has gone. */
#define WAKE_MILLISECONDS 20

static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(fwprof_uart));

static void send(const struct device *device, void *unused)
{
    static uint32_t frames[64];
    static size_t size, sent;
    (void)unused;
    while (uart_irq_update(device) > 0 && uart_irq_tx_ready(device) > 0) {
        if (sent == size) {
            size = fwprof_read(frames, sizeof frames);
            sent = 0;
        }
        if (size == 0) {
            uart_irq_tx_disable(device);
            return;
        }
        int taken = uart_fifo_fill(device, (const uint8_t *)frames + sent, (int)(size - sent));
        if (taken <= 0)
            return;
        sent += (size_t)taken;
    }
}

static void wake(struct k_timer *timer)
{
    (void)timer;
    uart_irq_tx_enable(uart);
}

bool fwprof_zephyr_uart_start(void)
{
    static struct k_timer timer;
    if (!device_is_ready(uart) || uart_irq_callback_user_data_set(uart, send, NULL) < 0)
        return false;
    k_timer_init(&timer, wake, NULL);
    k_timer_start(&timer, K_MSEC(WAKE_MILLISECONDS), K_MSEC(WAKE_MILLISECONDS));
    return true;
}
