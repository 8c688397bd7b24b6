/* All that the plugin needs of the host system, beside files. */
#ifndef QEMU_PLUGIN_SYSTEM_H
#define QEMU_PLUGIN_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

enum {
    NANOSECONDS = 1000000000
};

/*
 * Sets the function pointer that `function` points at to what QEMU exports under that name; to
 * null, giving false, if there is none.
 */
bool exports_find(const char *name, void *function);
/* In nanoseconds. */
uint64_t host_time(void);
/* For less than a second. */
void host_sleep(int64_t nanoseconds);
/* The handler runs on the thread that called abort, and so may do what that thread may. */
void host_on_abort(void (*handler)(int));

#endif
