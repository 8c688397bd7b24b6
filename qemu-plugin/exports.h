/* Functions that not every QEMU has, or lets a plugin see. */
#ifndef QEMU_PLUGIN_EXPORTS_H
#define QEMU_PLUGIN_EXPORTS_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* Sets the function pointer that `function` points at; to null, giving false, if there is none. */
static inline bool exports_find(const char *name, void *function)
{
    void *address = dlsym(dlopen(NULL, RTLD_NOW), name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

#endif
