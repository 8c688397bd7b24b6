/* Capture files store these numbers: add new ones, and never change one. */
#ifndef IMAGE_TRAITS_KINDS_H
#define IMAGE_TRAITS_KINDS_H

enum fpu_use {
    FPU_UNKNOWN,
    FPU_ABSENT, /* No core of that architecture has one. */
    FPU_UNUSED, /* Such a core may have one. */
    FPU_SINGLE,
    FPU_DOUBLE,
    FPU_USE_COUNT,
};

enum function_trait {
    TRAIT_BUILT_O0 = 1,
    TRAIT_BUILT_OG = 2,
    TRAIT_BYTEWISE = 4, /* A memcpy, memmove or memset that takes a byte at a time. */
};

/* Of a critical section. */
enum section_part {
    SECTION_OUTSIDE,
    SECTION_START, /* The instruction that masks interrupts, or calls a function for that. */
    SECTION_INSIDE,
};

#endif
