/* DWARF's call frame information: the unwind tables of .debug_frame and .eh_frame. */
#ifndef IMAGE_DWARF_CFI_H
#define IMAGE_DWARF_CFI_H

#include "image/module.h"

/* Where the caller's value of a register is. The CFA is the caller's stack pointer. */
struct cfi_place {
    enum {
        CFI_UNKNOWN, /* Told by an expression, or held in a register that has no slot. */
        CFI_UNDEFINED,
        CFI_UNCHANGED,
        CFI_IN_REGISTER, /* The one whose slot is `number`. */
        CFI_SAVED,       /* In memory, at the CFA plus `number`. */
        CFI_CFA_PLUS,    /* The value is the CFA plus `number`. */
    } kind;
    int32_t number;
};

struct cfi_row {
    bool found;   /* Nothing below is set without it. */
    bool blank;   /* The function's record says nothing but the default. */
    int cfa_slot; /* CPU_NONE where the CFA is no register plus an offset. */
    int64_t cfa_offset;
    unsigned return_column;
    struct cfi_place return_address;
    struct cfi_place registers[CPU_MAX_REGISTERS]; /* The general ones. */
};

/* For a CPU that has a row. Reads the tables on first use. False when memory runs out. */
bool cfi_row_at(struct module *module, uint64_t address, struct cfi_row *row);
void cfi_free(struct module *module);

#endif
