/* Stands in for Zephyr's header of this name. */
#include <stdbool.h>
#include <stdint.h>

struct device;
#define DEVICE_DT_GET(node) ((const struct device *)0)

bool device_is_ready(const struct device *device);
int uart_irq_callback_user_data_set(const struct device *device,
                                    void (*callback)(const struct device *, void *), void *data);
int uart_irq_update(const struct device *device);
int uart_irq_tx_ready(const struct device *device);
void uart_irq_tx_enable(const struct device *device);
void uart_irq_tx_disable(const struct device *device);
int uart_fifo_fill(const struct device *device, const uint8_t *data, int size);
