/*
 * Memory through an access port (Arm Debug Interface v5, C2), in as few batches and clocks as it
 * can be had. An access that meets WAIT, FAULT or a glitch on the wire is made again.
 */
#ifndef LINK_ADI_MEMORY_H
#define LINK_ADI_MEMORY_H

#include "link/adi/port.h"
#include "link/link.h"

enum {
    ADI_MAX_BATCHES = 128,
    ADI_MAX_REQUESTS = 1024,
};

/* What the registers hold, so that none is written twice. Above 32 bits means unknown. */
struct adi_known {
    uint64_t select, csw, tar, match_mask;
};

struct adi_memory {
    struct adi_port port;
    uint32_t ap;  /* Its base. */
    uint32_t csw; /* Without the size and the increment. */
    struct adi_known known;

    /* The batches that are being put together. */
    struct adi_batch batches[ADI_MAX_BATCHES];
    size_t batch_count;
    struct adi_request requests[ADI_MAX_REQUESTS];
    size_t request_count;
};

/* Directs all later accesses to that access port. */
void adi_memory_select(struct adi_memory *memory, uint32_t ap, uint32_t csw);

/* As the operations of a link. */
enum status adi_memory_read(struct adi_memory *memory, uint32_t address, uint8_t *data, size_t size,
                            struct error *err);
enum status adi_memory_write(struct adi_memory *memory, uint32_t address, const uint8_t *data,
                             size_t size, struct error *err);
enum status adi_memory_read_repeated(struct adi_memory *memory, uint32_t address, uint32_t *words,
                                     size_t count, struct error *err);
enum status adi_memory_transfer(struct adi_memory *memory, struct link_access *accesses,
                                size_t count, size_t *done, struct error *err);

#endif
