/* Finds the access port behind which a Cortex-M sits. */
#ifndef LINK_ADI_CORE_H
#define LINK_ADI_CORE_H

#include "link/adi/adi.h"
#include "link/adi/memory.h"

/* Selects the port `given_ap`, or with ADI_ANY_AP that of the core with that index. */
enum status adi_find_core(struct adi_memory *memory, int given_ap, unsigned core,
                          struct error *err);

#endif
