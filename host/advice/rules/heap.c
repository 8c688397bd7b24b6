/* Allocation on a hot path, or inside an interrupt. */
#include "advice/rule.h"

#include <string.h>

extern const struct rule rule_heap;

static bool owns(const struct function *function)
{
    /* Without stacks, the routines that they call must be known too. */
    static const char *const routines[] = {"malloc",
                                           "calloc",
                                           "realloc",
                                           "free",
                                           "cfree",
                                           "memalign",
                                           "aligned_alloc",
                                           "_*alloc_r",
                                           "_free_r",
                                           "_memalign_r",
                                           "_malloc_trim_r",
                                           "__malloc_*",
                                           "nano_*alloc",
                                           "nano_free",
                                           "__rust_*alloc",
                                           "__rust_alloc_zeroed",
                                           "tlsf_*",
                                           "pvPort*alloc",
                                           "vPortFree",
                                           "prvInsertBlockIntoFreeList", /* FreeRTOS */
                                           "k_*alloc",
                                           "k_free",
                                           "k_heap_*",
                                           "sys_heap_*", /* Zephyr */
                                           "heap_caps_*",
                                           "multi_heap_*", /* ESP-IDF */
                                           "_tx_byte_*",
                                           "_txe_byte_*", /* ThreadX */
                                           "rt_*alloc",
                                           "rt_free",
                                           "rt_smem_*", /* RT-Thread */
                                           "mm_*alloc",
                                           "mm_free", /* NuttX */
                                           "chHeapAlloc*",
                                           "chHeapFree",
                                           NULL};
    const char *name = function->name;
    return strncmp(name, "operator new", strlen("operator new")) == 0 ||
           strncmp(name, "operator delete", strlen("operator delete")) == 0 ||
           name_is_one_of(name, routines);
}

/* Not message_alloc and the like: for one kind of object, that is where a pool belongs. */
static const char *const wrappers[] = {"*malloc",    "*calloc",   "*realloc",
                                       "*mem_alloc", "*mem_free", NULL};

static bool charge(const struct evidence *evidence, const struct sample *sample,
                   struct charge *result)
{
    result->variant = sample->context.interrupt != 0;
    return charge_caller(evidence, &rule_heap, sample, result);
}

static void explain(const struct profile *profile, const struct verdict *verdict,
                    struct buffer *text)
{
    (void)profile;
    buffer_string(text, verdict->charge.variant ? "An interrupt handler uses the heap"
                                                : "A hot path uses the heap");
    explain_routine(verdict, text);
    buffer_printf(text, "%s. Allocate once and reuse the memory, or take blocks from a fixed pool.",
                  verdict->charge.variant ? ", which is slow and seldom safe there" : "");
}

const struct rule rule_heap = {
    "heap",           "Allocation on a hot path", .owns = owns, .wrappers = wrappers,
    .charge = charge, .explain = explain,
};
