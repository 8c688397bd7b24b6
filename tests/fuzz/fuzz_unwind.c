/* The input is a CPU, registers, a stack and code: any code must unwind to a bounded stack. */
#include "bare_image.h"
#include "fuzz.h"

#include "base/cursor.h"
#include "unwind/unwind.h"

enum {
    STACK = 0x8000,
    STACK_SIZE = 128,
};

/* The stack repeats without end. */
static bool read_stack(void *context, uint64_t address, void *data, size_t size)
{
    const uint8_t *const *stack = context;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = (*stack)[(address + i) % STACK_SIZE];
    return address >= STACK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(data, size, false);
    const struct cpu *cpu = cpu_at(cursor_u8(&input) % 16);
    unsigned flags = cursor_u8(&input);
    uint64_t pc = CODE + cursor_u8(&input);
    uint64_t link = CODE + cursor_u8(&input);
    const uint8_t *stack = cursor_take(&input, STACK_SIZE);
    if (!cpu || !stack || !input.left)
        return 0;

    struct registers registers = {0};
    for (unsigned slot = 0; slot < cpu->register_count; slot++)
        registers_set(&registers, slot,
                      slot == cpu->pc          ? pc
                      : (int)slot == cpu->link ? link
                                               : STACK);
    struct image *image = image_of(cpu, flags, input);
    struct unwind_result result;
    struct error err;
    if (unwind_stack(image, &registers, &(struct memory_reader){&stack, read_stack},
                     flags & 4 ? STACK + STACK_SIZE : 0, &result, &err) != STATUS_OK ||
        !result.depth || result.depth > UNWIND_MAX_DEPTH ||
        result.addresses[0] != (pc & cpu->code_mask))
        abort();
    image_close(image);
    return 0;
}
