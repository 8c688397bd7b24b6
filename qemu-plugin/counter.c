/*
 * QEMU 9.0 replaced its inline counters with per-core "scoreboards", and from then on refuses a
 * plugin that claims the first version of the interface, which is all that 7.2 accepts. So the
 * plugin looks at what the running QEMU exports, and claims the version that goes with it.
 */
#include "counter.h"

#include "system.h"

enum {
    VERSION_WITH_PLAIN_COUNTERS = 1,
    VERSION_WITH_SCOREBOARDS = 2,
};

struct score {
    void *board;
    size_t offset;
};

int qemu_plugin_version;

static void (*add_plain)(struct qemu_instruction *, int, void *, uint64_t);
static void *(*create_board)(size_t);
static void (*add_score)(struct qemu_instruction *, int, struct score, uint64_t);
static uint64_t (*read_score)(struct score, unsigned);

static uint64_t plain_count;
static struct score score;

/* Runs as the plugin is loaded, before QEMU reads the version. */
__attribute__((constructor)) static void choose_version(void)
{
    exports_find("qemu_plugin_register_vcpu_insn_exec_inline", &add_plain);
    exports_find("qemu_plugin_scoreboard_new", &create_board);
    exports_find("qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu", &add_score);
    exports_find("qemu_plugin_u64_get", &read_score);
#ifdef QEMU_INTERFACE_7
    qemu_plugin_version = 7;
#else
    qemu_plugin_version = create_board ? VERSION_WITH_SCOREBOARDS : VERSION_WITH_PLAIN_COUNTERS;
#endif
}

bool counter_start(void)
{
    if (create_board && add_score && read_score)
        score.board = create_board(sizeof(uint64_t));
    return score.board || add_plain;
}

void counter_attach(struct qemu_instruction *instruction)
{
    if (score.board)
        add_score(instruction, QEMU_INLINE_ADD, score, 1);
    else
        add_plain(instruction, QEMU_INLINE_ADD, &plain_count, 1);
}

uint64_t counter_read(unsigned core)
{
    return score.board ? read_score(score, core) : plain_count;
}
