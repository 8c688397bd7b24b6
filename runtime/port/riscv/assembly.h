/* What lets one assembly source serve RV32 and RV64. */
#ifndef FWPROF_ASSEMBLY_H
#define FWPROF_ASSEMBLY_H

#include "../../core/offsets.h"

/* clang-format off */
#if __riscv_xlen == 64
#define LOAD ld
#define STORE sd
#define SUBTRACT32 subw
#define SHIFT_RIGHT32 srliw
#else
#define LOAD lw
#define STORE sw
#define SUBTRACT32 sub
#define SHIFT_RIGHT32 srli
#endif

#ifndef __clang__
    .option arch, +zicsr
#endif
    .cfi_sections .debug_frame
/* clang-format on */

#endif
