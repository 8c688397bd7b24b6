/*
 * The part of QEMU's plugin interface that is the same from 7.2 to 10.2. Distributions do not all
 * ship its header, and a header would tie the plugin to one version. counter.c has the rest.
 * Version 7, of QEMU 11.1, changed two callbacks, and no export that we know of tells it from
 * version 6 before it refuses the plugin; so it has a build of its own.
 */
#ifndef QEMU_PLUGIN_API_H
#define QEMU_PLUGIN_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define PLUGIN_EXPORT __declspec(dllexport)
#else
#define PLUGIN_EXPORT __attribute__((visibility("default")))
#endif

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

/*
 * QEMU's functions, without their prefix qemu_plugin_. They are looked up by name, because a DLL
 * that was linked to them would be tied to the name of one of QEMU's programs.
 */
extern struct qemu_api {
#ifdef QEMU_INTERFACE_7
    void (*register_vcpu_tb_trans_cb)(uint64_t plugin,
                                      void (*translated)(struct qemu_block *, void *), void *data);
    void (*register_atexit_cb)(uint64_t plugin, void (*ends)(void *), void *data);
#else
    void (*register_vcpu_tb_trans_cb)(uint64_t plugin,
                                      void (*translated)(uint64_t, struct qemu_block *));
    void (*register_atexit_cb)(uint64_t plugin, void (*ends)(uint64_t, void *), void *data);
#endif
    void (*register_vcpu_tb_exec_cb)(struct qemu_block *block, void (*begins)(unsigned, void *),
                                     int flags, void *data);
    void (*register_vcpu_mem_cb)(struct qemu_instruction *instruction,
                                 void (*accessed)(unsigned, uint32_t, uint64_t, void *), int flags,
                                 int directions, void *data);

    size_t (*tb_n_insns)(const struct qemu_block *block);
    uint64_t (*tb_vaddr)(const struct qemu_block *block);
    struct qemu_instruction *(*tb_get_insn)(const struct qemu_block *block, size_t index);
    uint64_t (*insn_vaddr)(const struct qemu_instruction *instruction);
    size_t (*insn_size)(const struct qemu_instruction *instruction);
    bool (*mem_is_store)(uint32_t access);
} api;

/* Fills in `api`. False if this QEMU lacks any of it. */
bool api_find(void);
/* Has QEMU call these for each block that it translates, and as it exits. */
void api_register(uint64_t plugin, void (*translated)(struct qemu_block *), void (*ends)(void));

#endif
