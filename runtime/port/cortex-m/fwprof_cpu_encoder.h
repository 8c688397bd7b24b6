/* The encoder's inner loop, which compilers make up to twice as long. core/encoder.c has the C. */
#ifndef FWPROF_CPU_ENCODER_H
#define FWPROF_CPU_ENCODER_H

/* Rotated right by a word, this is negative if the word's low bits are 001, 011 or 111. */
#define FWPROF_LONGER_FORMS 0x45454545u

/* Thumb-1 has no register to spare for it. */
#if __ARM_ARCH_ISA_THUMB >= 2
#define FWPROF_FORMS_OPERAND "r"(FWPROF_LONGER_FORMS)
#else
#define FWPROF_FORMS_OPERAND "i"(FWPROF_LONGER_FORMS)
#endif

FWPROF_INLINE bool fwprof_copy_run(struct fwprof_run *run, const uint32_t *end)
{
    int32_t form;
#if __ARM_ARCH_ISA_THUMB >= 2
    __asm__ volatile(
        "1: ldr %[word], [%[from]], #4\n"
        "str %[word], [%[to]], #4\n"
        "eors %[check], %[word]\n"
        "mul %[check], %[check], %[multiplier]\n"
        "eor %[check], %[check], %[check], lsr #15\n"
        "mul %[check], %[check], %[multiplier]\n"
        "eor %[check], %[check], %[check], lsr #13\n"
        "rors %[form], %[forms], %[word]\n"
        "bmi 2f\n"
        "cmp %[to], %[end]\n"
        "bne 1b\n"
#else
    __asm__ volatile(
        ".syntax unified\n"
        "1: ldm %[from]!, {%[word]}\n"
        "stm %[to]!, {%[word]}\n"
        "eors %[check], %[word]\n"
        "muls %[check], %[multiplier], %[check]\n"
        "lsrs %[form], %[check], #15\n"
        "eors %[check], %[form]\n"
        "muls %[check], %[multiplier], %[check]\n"
        "lsrs %[form], %[check], #13\n"
        "eors %[check], %[form]\n"
        "ldr %[form], 3f\n"
        "rors %[form], %[word]\n"
        "bmi 2f\n"
        "cmp %[to], %[end]\n"
        "bne 1b\n"
        "b 2f\n"
        ".balign 4\n"
        "3: .word %c[forms]\n"
#endif
        "2:"
        : [to] "+l"(run->to), [from] "+l"(run->from), [check] "+l"(run->check),
          [word] "=&l"(run->word), [form] "=&l"(form)
        : [multiplier] "l"(fwprof_wire_multiplier()), [end] "r"(end), [forms] FWPROF_FORMS_OPERAND
        : "cc", "memory");
    return form < 0;
}

#endif
