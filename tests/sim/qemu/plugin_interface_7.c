/*
 * A plugin for QEMU 7.2 that hosts one for version 7 of the interface, whose two changed callbacks
 * it converts. The guest plugin's file, PLUGIN, has those two functions' names in capitals.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
int qemu_plugin_install(uint64_t id, const void *info, int count, char **arguments);
void QEMU_PLUGIN_REGISTER_VCPU_TB_TRANS_CB(uint64_t id, void (*callback)(void *, void *),
                                           void *data);
void QEMU_PLUGIN_REGISTER_ATEXIT_CB(uint64_t id, void (*callback)(void *), void *data);

int qemu_plugin_version = 1;

static void (*translated)(void *block, void *data);
static void *translation_data;
static void (*ends)(void *data);

static void translate(uint64_t id, void *block)
{
    (void)id;
    translated(block, translation_data);
}

static void end(uint64_t id, void *data)
{
    (void)id;
    ends(data);
}

void QEMU_PLUGIN_REGISTER_VCPU_TB_TRANS_CB(uint64_t id, void (*callback)(void *, void *),
                                           void *data)
{
    translated = callback;
    translation_data = data;
    qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
}

void QEMU_PLUGIN_REGISTER_ATEXIT_CB(uint64_t id, void (*callback)(void *), void *data)
{
    ends = callback;
    qemu_plugin_register_atexit_cb(id, end, data);
}

int qemu_plugin_install(uint64_t id, const void *info, int count, char **arguments)
{
    void *guest = dlopen(getenv("PLUGIN"), RTLD_NOW | RTLD_DEEPBIND);
    int (*install)(uint64_t, const void *, int, char **);
    if (!guest || *(int *)dlsym(guest, "qemu_plugin_version") != 7)
        return -1;
    *(void **)&install = dlsym(guest, "qemu_plugin_install");
    return install(id, info, count, arguments);
}
