/* The table of debugger links. */
#include "base/vector.h"
#include "link/dap/dap.h"
#include "link/gdb/gdb.h"
#include "link/openocd/openocd.h"

static const struct link_kind kinds[] = {
    {"gdb", gdb_open},
    {"openocd", openocd_open},
    {"dap", dap_open},
};

const struct link_kind *link_kind_at(size_t index)
{
    return index < ARRAY_COUNT(kinds) ? &kinds[index] : NULL;
}
