/* The table of links. */
#include "base/vector.h"
#include "link/bytes/serial.h"
#include "link/bytes/tcp.h"
#include "link/dap/dap.h"
#include "link/gdb/gdb.h"
#include "link/openocd/openocd.h"
#include "link/openocd/server.h"

static const struct link_kind *const kinds[] = {
    &link_gdb, &link_openocd, &link_openocd_config, &link_dap, &link_serial, &link_tcp,
};

const struct link_kind *link_kind_at(size_t index)
{
    return index < ARRAY_COUNT(kinds) ? kinds[index] : NULL;
}
