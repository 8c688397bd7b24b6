/*
 * What a probe does for Arm's debug port: it clocks bits out, and runs batches of register
 * accesses over SWD. A batch is what one round trip to the probe can carry.
 */
#ifndef LINK_ADI_PROBE_H
#define LINK_ADI_PROBE_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct adi_probe;
struct byte_link;

enum {
    ADI_MAX_BATCH_REQUESTS = 255,
    ADI_MAX_SEQUENCE = 32, /* Bytes. */
};

/* A request's code is these bits, with the register's address in bits 3:2. */
enum adi_request_bit {
    ADI_AP = 1 << 0,
    ADI_READ = 1 << 1,
    ADI_MATCH = 1 << 4,    /* With ADI_READ: ends the batch unless the masked word is `value`. */
    ADI_SET_MASK = 1 << 5, /* Sets that mask, in the probe. */
};

enum adi_outcome {
    ADI_DONE,
    ADI_MISMATCH,
    ADI_WAIT,
    ADI_FAULT,
    ADI_NO_ANSWER, /* No acknowledgement on the wire, or a parity error. */
};

struct adi_request {
    uint8_t code;
    uint32_t value;
};

struct adi_batch {
    /* `count` requests, or with `block` one read request that is made `count` times. */
    const struct adi_request *requests;
    size_t count;
    bool block;
    uint32_t *words; /* Receives a word for each plain read, in order. */

    size_t done; /* Requests that were acknowledged. The last of them may still have failed. */
    size_t words_read;
    enum adi_outcome outcome;
};

/* A failure is the probe's own; what the chip answers is in a batch's `outcome`. */
struct adi_probe_operations {
    /* Releases the pins, and frees the probe. */
    void (*close)(struct adi_probe *probe);
    /* Clocks out up to ADI_MAX_SEQUENCE bytes on SWDIO, each from its lowest bit. */
    enum status (*send_sequence)(struct adi_probe *probe, const uint8_t *bytes, size_t size,
                                 struct error *err);
    /* Whether one batch holds these requests, and their reply. */
    bool (*fits)(const struct adi_probe *probe, const struct adi_request *requests, size_t count);
    /*
     * Runs the batches with as many in flight as the probe allows. `*failed` is the first whose
     * outcome is not ADI_DONE, or `count`. Those after it may have run too.
     */
    enum status (*run)(struct adi_probe *probe, struct adi_batch *batches, size_t count,
                       size_t *failed, struct error *err);
    /* As the link's operation. Called only with `has_swo`. */
    enum status (*open_swo)(struct adi_probe *probe, unsigned baud, bool *overran,
                            struct byte_link **bytes, struct error *err);
};

/* Each kind of probe has this as its first member. */
struct adi_probe {
    const struct adi_probe_operations *operations;
    const char *name;   /* For messages: "the CMSIS-DAP probe at localhost:4441". */
    const char *option; /* The same: "--dap". */
    const char *kind;   /* The same: "CMSIS-DAP". */
    uint32_t speed_hz;
    size_t words_per_batch; /* The most that one batch reads. */
    size_t batches_in_flight;
    bool has_swo;
    bool broken; /* It cannot be reached, or its replies are out of step. */
};

#endif
