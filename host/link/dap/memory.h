/*
 * Memory through an access port (Arm Debug Interface v5, C2), in as few packets and clocks as it
 * can be had. An access that meets WAIT, FAULT or a glitch on the wire is made again.
 */
#ifndef LINK_DAP_MEMORY_H
#define LINK_DAP_MEMORY_H

#include "link/dap/port.h"
#include "link/link.h"

enum {
    DAP_MAX_BATCHES = 128,
    DAP_MAX_REQUESTS = 1024,
};

/* What the registers hold, so that none is written twice. Above 32 bits means unknown. */
struct dap_known {
    uint64_t select, csw, tar, match_mask;
};

struct dap_memory {
    struct dap_port port;
    unsigned ap;
    uint32_t csw; /* Without the size and the increment. */
    struct dap_known known;

    /* The packets that are being put together. */
    struct dap_batch batches[DAP_MAX_BATCHES];
    size_t batch_count;
    struct dap_request requests[DAP_MAX_REQUESTS];
    size_t request_count;
};

/* Directs all later accesses to that access port. */
void dap_memory_select(struct dap_memory *memory, unsigned ap, uint32_t csw);

/* As the operations of a link. */
enum status dap_memory_read(struct dap_memory *memory, uint32_t address, uint8_t *data, size_t size,
                            struct error *err);
enum status dap_memory_write(struct dap_memory *memory, uint32_t address, const uint8_t *data,
                             size_t size, struct error *err);
enum status dap_memory_read_repeated(struct dap_memory *memory, uint32_t address, uint32_t *words,
                                     size_t count, struct error *err);
enum status dap_memory_transfer(struct dap_memory *memory, struct link_access *accesses,
                                size_t count, size_t *done, struct error *err);

#endif
