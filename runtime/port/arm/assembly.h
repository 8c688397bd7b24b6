/* What the port's assembly sources share. They are Arm code, whatever the C is. */
#ifndef FWPROF_ASSEMBLY_H
#define FWPROF_ASSEMBLY_H

#include "../../core/offsets.h"

#define CPSR_MODE 0x1f
#define CPSR_USER 0x10
#define CPSR_SYSTEM 0x1f
#define CPSR_INTERRUPTS_OFF 0xc0

/* clang-format off */
    .syntax unified
    .arm
    .cfi_sections .debug_frame

.macro function name
    .section .text.\name, "ax"
    .global \name
    .type \name, %function
    .balign 4
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .ltorg
    .size \name, . - \name
.endm
/* clang-format on */

#endif
