/* Stands in for the pico-sdk's header of this name. */
void irq_set_exclusive_handler(unsigned number, void (*handler)(void));
