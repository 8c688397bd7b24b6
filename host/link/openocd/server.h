/* An OpenOCD of our own, which lives as long as the link to it. */
#ifndef LINK_OPENOCD_SERVER_H
#define LINK_OPENOCD_SERVER_H

#include "link/link.h"

struct openocd_server;

/* The row of --openocd-config. */
extern const struct link_kind link_openocd_config;

/* Call it often, or OpenOCD would block on its pipes. The firmware's output goes to the log. */
void openocd_server_drain(struct openocd_server *server);
/* Appends OpenOCD's latest complaints, if it has made any. */
void openocd_server_explain(struct openocd_server *server, struct error *err);
/* Shuts it down, and frees it. All three take null. */
void openocd_server_close(struct openocd_server *server);

#endif
