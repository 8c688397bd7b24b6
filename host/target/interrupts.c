#include "target/interrupts.h"

#include "base/cursor.h"
#include "cpu/exceptions.h"
#include "target/rtos/kernel.h"

enum {
    /* A function in more vectors than this stands for any interrupt. */
    MAX_SHARED = 3,
};

/* 0 unless a function starts where the word points. */
static uint64_t function_in(const struct image *image, uint64_t address)
{
    const struct image_info *info = image_info(image);
    const uint8_t *bytes = image_bytes(image, address, info->address_size);
    uint64_t value = bytes ? bytes_load(bytes, info->address_size, info->big_endian) : 0;
    struct image_symbol function;
    return value && image_function_at(image, value & info->cpu->code_mask, &function) &&
                   function.address == (value & info->cpu->code_mask)
               ? function.address
               : 0;
}

static uint64_t handler_in_table(const struct image *image, uint64_t table, uint64_t stride,
                                 uint64_t count, unsigned index)
{
    uint64_t handler = index < count ? function_in(image, table + index * stride) : 0;
    unsigned uses = 0;
    for (unsigned i = 0; handler && i < count; i++)
        uses += function_in(image, table + i * stride) == handler;
    return uses <= MAX_SHARED ? handler : 0;
}

static uint64_t handler_of_kernel(const struct image *image, unsigned irq)
{
    unsigned word = image_info(image)->address_size;
    for (size_t i = 0; kernel_at(i); i++) {
        const struct kernel_irq_table *table = &kernel_at(i)->irq_table;
        struct image_symbol symbol;
        uint64_t stride = (uint64_t)table->words * word;
        if (table->symbol && image_find_symbol(image, table->symbol, &symbol))
            return handler_in_table(image, symbol.address + (uint64_t)table->handler * word, stride,
                                    symbol.size / stride, irq);
    }
    return 0;
}

uint64_t interrupt_handler_of(const struct image *image, unsigned interrupt)
{
    const struct image_info *info = image_info(image);
    if (!info->cpu || !info->stack_top)
        return 0;
    unsigned first_irq = info->cpu->vector_table->first_irq;
    uint64_t handler = handler_in_table(image, info->vector_table, info->address_size,
                                        info->cpu->vector_table->max_count, interrupt);
    return handler || interrupt < first_irq ? handler
                                            : handler_of_kernel(image, interrupt - first_irq);
}
