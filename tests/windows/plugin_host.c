/*
 * Takes QEMU's command line and loads its plugin, as QEMU 9 does on Windows. In place of firmware
 * it runs one block of two-byte instructions: BLOCK="ADDRESS LENGTH ROUNDS" in the environment.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define EXPORTED __declspec(dllexport)

/* An instruction is known by its address, and the one block by none. */
struct score {
    uint64_t *board;
    size_t offset;
};

static uint64_t start, length, rounds, counted_in_block, count;
static void (*translated)(uint64_t, void *);
static void (*begins)(unsigned, void *);
static void *block_data;
static void (*ends)(uint64_t, void *);

/* clang-format off */
EXPORTED void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, void (*call)(uint64_t, void *)) { translated = call; }
EXPORTED void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*call)(unsigned, void *), int flags, void *data) { begins = call; block_data = data; }
EXPORTED void qemu_plugin_register_atexit_cb(uint64_t plugin, void (*call)(uint64_t, void *), void *data) { ends = call; }
EXPORTED void qemu_plugin_register_vcpu_mem_cb(void) {}
EXPORTED void qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(uint64_t instruction, int operation, struct score score, uint64_t step) { counted_in_block += step; }
EXPORTED void *qemu_plugin_scoreboard_new(size_t size) { return &count; }
EXPORTED uint64_t qemu_plugin_u64_get(struct score score, unsigned core) { return *score.board; }
EXPORTED size_t qemu_plugin_tb_n_insns(const void *block) { return length; }
EXPORTED uint64_t qemu_plugin_tb_vaddr(const void *block) { return start; }
EXPORTED uint64_t qemu_plugin_tb_get_insn(const void *block, size_t index) { return start + 2 * index; }
EXPORTED uint64_t qemu_plugin_insn_vaddr(uint64_t instruction) { return instruction; }
EXPORTED size_t qemu_plugin_insn_size(uint64_t instruction) { return 2; }
EXPORTED bool qemu_plugin_mem_is_store(uint32_t access) { return false; }
/* clang-format on */

int main(int argc, char **argv)
{
    char *block = getenv("BLOCK");
    if (!block)
        return EXIT_FAILURE;
    start = strtoull(block, &block, 0);
    length = strtoull(block, &block, 0);
    rounds = strtoull(block, &block, 0);
    int at = 1;
    while (at < argc && strcmp(argv[at - 1], "-plugin") != 0)
        at++;
    HMODULE plugin = LoadLibraryA(strtok(argv[at], ",") + strlen("file="));
    char *arguments[] = {strtok(NULL, ","), strtok(NULL, ",")};
    FARPROC found[] = {GetProcAddress(plugin, "qemu_plugin_version"),
                       GetProcAddress(plugin, "qemu_plugin_install")};
    const int *version;
    int (*install)(uint64_t, const void *, int, char **);
    memcpy(&version, &found[0], sizeof version);
    memcpy(&install, &found[1], sizeof install);
    if (!version || *version != 2 || !install || install(0, NULL, 2, arguments) != 0) {
        fputs("Could not load the plugin\n", stderr);
        return EXIT_FAILURE;
    }
    translated(0, NULL);
    for (uint64_t i = 0; i < rounds; i++) {
        begins(0, block_data);
        count += counted_in_block;
    }
    ends(0, NULL);
    return EXIT_SUCCESS;
}
