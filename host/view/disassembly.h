/* A function's instructions as text, from the toolchain's objdump where there is one. */
#ifndef VIEW_DISASSEMBLY_H
#define VIEW_DISASSEMBLY_H

#include "base/buffer.h"
#include "base/vector.h"
#include "image/image.h"

struct disassembled {
    uint64_t address;
    size_t text; /* Where it starts in `texts`. */
};

/* All zeros is an empty one. */
struct disassembly {
    VECTOR(struct disassembled) instructions; /* By address. */
    struct buffer texts;                      /* Its `failed` stands for both. */
};

/* Set `image`, and `chosen` if the user named a program; zero the rest. */
struct disassembler {
    const struct image *image;
    const char *chosen;
    struct buffer program; /* The one that worked last. */
    bool lacked_objdump;   /* Some code is shown as bytes, for want of an objdump that reads it. */
};

/* Fails only for want of memory, or if the `chosen` program does. */
enum status disassemble(struct disassembler *disassembler, const struct image_symbol *function,
                        struct disassembly *result, struct error *err);
void disassembler_free(struct disassembler *disassembler);
void disassembly_free(struct disassembly *disassembly);

/* Takes the function's instructions from the output of `objdump -d`, moving them up by `offset`. */
void disassembly_parse(struct disassembly *result, const char *text, uint64_t offset,
                       const struct image_symbol *function);

#endif
