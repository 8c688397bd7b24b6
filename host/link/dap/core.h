/* Finds the access port behind which a Cortex-M sits. */
#ifndef LINK_DAP_CORE_H
#define LINK_DAP_CORE_H

#include "link/dap/memory.h"

/* Selects the port that --ap names, or else that of the core that --core counts to. */
enum status dap_find_core(struct dap_memory *memory, const struct link_settings *settings,
                          struct error *err);

#endif
