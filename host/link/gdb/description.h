/* The registers that a GDB server describes in target.xml (GDB manual, appendix G). */
#ifndef LINK_GDB_DESCRIPTION_H
#define LINK_GDB_DESCRIPTION_H

#include "base/buffer.h"
#include "base/vector.h"

enum {
    GDB_MAX_DOCUMENT = 1024 * 1024,
    GDB_MAX_DOCUMENTS = 64,
    GDB_MAX_REGISTERS = 16384,
};

struct gdb_register {
    char name[24];
    uint32_t number;
    uint32_t size;   /* In bytes. */
    uint32_t offset; /* In bytes, in the reply to `g`; which may end before it. */
};

/* All zeros is an empty one. */
struct gdb_description {
    VECTOR(struct gdb_register) registers; /* By number. */
};

/* Appends the document of that name. */
typedef enum status gdb_document_reader(void *context, const char *name, struct buffer *document,
                                        struct error *err);

/* Reads target.xml and all that it includes. Free the description after a failure too. */
enum status gdb_description_read(struct gdb_description *description, gdb_document_reader *read,
                                 void *context, struct error *err);
void gdb_description_free(struct gdb_description *description);
/* Ignores case. Null where there is none. */
const struct gdb_register *gdb_description_find(const struct gdb_description *description,
                                                const char *name);

#endif
