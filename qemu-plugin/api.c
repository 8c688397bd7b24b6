#include "api.h"

#include "system.h"

#define FIND(name) exports_find("qemu_plugin_" #name, &api.name)

struct qemu_api api;

bool api_find(void)
{
    return FIND(register_vcpu_tb_trans_cb) && FIND(register_vcpu_tb_exec_cb) &&
           FIND(register_vcpu_mem_cb) && FIND(register_atexit_cb) && FIND(tb_n_insns) &&
           FIND(tb_vaddr) && FIND(tb_get_insn) && FIND(insn_vaddr) && FIND(insn_size) &&
           FIND(mem_is_store);
}

static void (*on_translation)(struct qemu_block *);
static void (*on_end)(void);

#ifdef QEMU_INTERFACE_7
static void note_translation(struct qemu_block *block, void *data)
{
    (void)data;
    on_translation(block);
}

static void note_end(void *data)
{
    (void)data;
    on_end();
}
#else
static void note_translation(uint64_t plugin, struct qemu_block *block)
{
    (void)plugin;
    on_translation(block);
}

static void note_end(uint64_t plugin, void *data)
{
    (void)plugin, (void)data;
    on_end();
}
#endif

void api_register(uint64_t plugin, void (*translated)(struct qemu_block *), void (*ends)(void))
{
    on_translation = translated;
    on_end = ends;
#ifdef QEMU_INTERFACE_7
    api.register_vcpu_tb_trans_cb(plugin, note_translation, NULL);
#else
    api.register_vcpu_tb_trans_cb(plugin, note_translation);
#endif
    api.register_atexit_cb(plugin, note_end, NULL);
}
