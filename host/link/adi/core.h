/* Finds the access ports behind which Cortex-M cores sit. */
#ifndef ADI_CORE_H
#define ADI_CORE_H

#include "link/adi/adi.h"
#include "link/adi/memory.h"

enum {
    ADI_MAX_CORES = 16
};

struct adi_cores {
    struct adi_core {
        unsigned instance; /* Of the debug port. */
        uint32_t ap;       /* Its base. */
        uint32_t csw;
    } items[ADI_MAX_CORES];
    unsigned count;
    bool some_locked; /* Others may hide behind read-out protection. */
};

/* Lists the cores, or only that of `given_ap`. It is an error to find no core number `wanted`. */
enum status adi_find_cores(struct adi_memory *memory, int given_ap, unsigned wanted,
                           struct adi_cores *cores, struct error *err);
/* Directs all later accesses to that core. */
enum status adi_select_core(struct adi_memory *memory, const struct adi_core *core,
                            struct error *err);

#endif
