/* A target's memory through OpenOCD's Tcl port. Each is the link operation of that name. */
#ifndef LINK_OPENOCD_MEMORY_H
#define LINK_OPENOCD_MEMORY_H

#include "link/link.h"

enum status openocd_read_memory(struct link *link, uint64_t address, void *data, size_t size,
                                struct error *err);
enum status openocd_write_memory(struct link *link, uint64_t address, const void *data, size_t size,
                                 struct error *err);
enum status openocd_transfer(struct link *link, struct link_access *accesses, size_t count,
                             size_t *done, struct error *err);
enum status openocd_read_repeated(struct link *link, uint32_t address, uint32_t *words,
                                  size_t count, struct error *err);

#endif
