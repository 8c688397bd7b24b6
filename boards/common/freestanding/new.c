/* C++'s new and delete, by their mangled names, so that a C program needs no C++ compiler. */
#include <stdlib.h>

#if __SIZEOF_POINTER__ == 8
#define SIZE_TYPE "m"
#else
#define SIZE_TYPE "j"
#endif

#define STANDS_FOR(symbol, function) __asm__(symbol) __attribute__((weak, alias(#function)))

static void *create(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        abort();
    return memory;
}

static void destroy(void *memory)
{
    free(memory);
}

void *new_object(size_t size) STANDS_FOR("_Znw" SIZE_TYPE, create);
void *new_array(size_t size) STANDS_FOR("_Zna" SIZE_TYPE, create);
void delete_object(void *memory) STANDS_FOR("_ZdlPv", destroy);
void delete_array(void *memory) STANDS_FOR("_ZdaPv", destroy);
void delete_sized_object(void *memory) STANDS_FOR("_ZdlPv" SIZE_TYPE, destroy);
void delete_sized_array(void *memory) STANDS_FOR("_ZdaPv" SIZE_TYPE, destroy);
