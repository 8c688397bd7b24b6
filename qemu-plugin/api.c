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
