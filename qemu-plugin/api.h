/*
 * The part of QEMU's plugin interface that is the same from 7.2 to 10.2. Distributions do not all
 * ship its header, and a header would tie the plugin to one version. counter.c has the rest.
 */
#ifndef QEMU_PLUGIN_API_H
#define QEMU_PLUGIN_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PLUGIN_EXPORT __attribute__((visibility("default")))

struct qemu_block;
struct qemu_instruction;

enum {
    QEMU_READS_NO_REGISTERS = 0,
    QEMU_STORES = 2,
    QEMU_LOADS_AND_STORES = 3,
    QEMU_INLINE_ADD = 0,
};

/* QEMU reads these two. */
extern PLUGIN_EXPORT int qemu_plugin_version;
PLUGIN_EXPORT int qemu_plugin_install(uint64_t plugin, const void *facts, int count,
                                      char **arguments);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin,
                                           void (*translated)(uint64_t, struct qemu_block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_block *block,
                                          void (*begins)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_instruction *instruction,
                                      void (*accessed)(unsigned, uint32_t, uint64_t, void *),
                                      int flags, int directions, void *data);
void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*ends)(uint64_t, void *), void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_block *block);
struct qemu_instruction *qemu_plugin_tb_get_insn(const struct qemu_block *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_instruction *instruction);
size_t qemu_plugin_insn_size(const struct qemu_instruction *instruction);
bool qemu_plugin_mem_is_store(uint32_t access);

#endif
