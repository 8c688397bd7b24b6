/* Reads how the firmware was built: from the linker's attributes, and from DWARF. */
#include "image/traits/traits.h"

#include "cpu/instruction.h"
#include "image/dwarf/debug_info.h"

#include <string.h>

enum {
    PROLOGUE_LENGTH = 12, /* In instructions. */
    /* The tags, from Arm's "Addenda to the ABI" and RISC-V's psABI. */
    TAG_FILE = 1,
    TAG_ARM_RAW_NAME = 4,
    TAG_ARM_NAME = 5,
    TAG_ARM_ARCHITECTURE = 6,
    TAG_ARM_PROFILE = 7,
    TAG_ARM_FPU = 10,
    TAG_ARM_FPU_USE = 27,
    TAG_ARM_COMPATIBILITY = 32,
    TAG_RISCV_ARCHITECTURE = 5,
    /* Values of TAG_ARM_ARCHITECTURE. */
    ARM_V7 = 10,
    ARM_V6_M = 11,
    ARM_V6S_M = 12,
    ARM_V8_M_BASELINE = 16,
    ARM_SINGLE_PRECISION_ONLY = 1,
};

/* The attributes of the whole file, which the section starts with. Empty where there are none. */
static struct cursor attributes_of(const struct module *module, const char *section)
{
    struct cursor bytes = elf_file_section(&module->file, section).bytes;
    bool known = cursor_u8(&bytes) == 'A';
    cursor_u32(&bytes);
    cursor_string(&bytes);
    known &= cursor_u8(&bytes) == TAG_FILE;
    size_t size = cursor_u32(&bytes) - (size_t)5;
    bytes.left = known && size <= bytes.left ? size : 0;
    return bytes;
}

/* Those that are numbers, by tag. */
static void read_arm_attributes(struct cursor bytes, uint64_t values[TAG_ARM_COMPATIBILITY])
{
    while (bytes.left && !bytes.failed) {
        uint64_t tag = cursor_varint(&bytes);
        if (tag == TAG_ARM_COMPATIBILITY)
            cursor_varint(&bytes);
        if (tag == TAG_ARM_RAW_NAME || tag == TAG_ARM_NAME || tag == TAG_ARM_COMPATIBILITY ||
            (tag > TAG_ARM_COMPATIBILITY && tag % 2))
            cursor_string(&bytes);
        else
            values[tag < TAG_ARM_COMPATIBILITY ? tag : 0] = cursor_varint(&bytes);
    }
}

bool module_has_thumb2(const struct module *module)
{
    uint64_t values[TAG_ARM_COMPATIBILITY] = {0};
    read_arm_attributes(attributes_of(module, ".ARM.attributes"), values);
    uint64_t architecture = values[TAG_ARM_ARCHITECTURE];
    return architecture >= ARM_V7 && architecture != ARM_V6_M && architecture != ARM_V6S_M &&
           architecture != ARM_V8_M_BASELINE;
}

static enum fpu_use arm_fpu_use(struct cursor bytes)
{
    uint64_t values[TAG_ARM_COMPATIBILITY] = {0};
    read_arm_attributes(bytes, values);
    if (values[TAG_ARM_FPU])
        return values[TAG_ARM_FPU_USE] == ARM_SINGLE_PRECISION_ONLY ? FPU_SINGLE : FPU_DOUBLE;
    uint64_t architecture = values[TAG_ARM_ARCHITECTURE];
    bool lacks = architecture == ARM_V6_M || architecture == ARM_V6S_M ||
                 architecture == ARM_V8_M_BASELINE ||
                 (architecture == ARM_V7 && values[TAG_ARM_PROFILE] == 'M');
    return lacks ? FPU_ABSENT : FPU_UNUSED;
}

static enum fpu_use riscv_fpu_use(struct cursor bytes)
{
    while (bytes.left && !bytes.failed) {
        uint64_t tag = cursor_varint(&bytes);
        if (tag % 2 == 0) {
            cursor_varint(&bytes);
            continue;
        }
        /* Such as "rv32i2p1_m2p0_f2p2". */
        const char *text = cursor_string(&bytes);
        if (tag != TAG_RISCV_ARCHITECTURE)
            continue;
        if (strstr(text, "_d2p") || strstr(text, "_zdinx"))
            return FPU_DOUBLE;
        return strstr(text, "_f2p") || strstr(text, "_zfinx") ? FPU_SINGLE : FPU_UNUSED;
    }
    return FPU_UNKNOWN;
}

enum fpu_use module_fpu_use(const struct module *module)
{
    struct cursor arm = attributes_of(module, ".ARM.attributes");
    return arm.left ? arm_fpu_use(arm) : riscv_fpu_use(attributes_of(module, ".riscv.attributes"));
}

static bool has_frame_pointer(const struct module *module, const struct module_function *function)
{
    const struct cpu *cpu = module->info.cpu;
    struct instruction instruction;
    uint64_t at = function->start;
    for (int i = 0; i < PROLOGUE_LENGTH && at < function->end; i++, at += instruction.size) {
        if (!module_decode(module, at, &instruction))
            return true;
        uint64_t from_sp = instruction.base == cpu->sp ? instruction.points_there : 0;
        if (instruction.adds && instruction.left == (int)cpu->sp)
            from_sp |= slot_bit(instruction.sum);
        if (from_sp & cpu->preserved)
            return true;
    }
    return false;
}

/* GCC's producer lists its options, of which the last -O counts. */
static unsigned gcc_optimisation(const char *producer)
{
    const char *level = NULL;
    for (const char *at = producer; (at = strstr(at, " -O")) != NULL;)
        level = at += strlen(" -O");
    if (level)
        return *level == '0' ? TRAIT_BUILT_O0 : *level == 'g' ? TRAIT_BUILT_OG : 0;
    /* A link-time unit lists the link's options, and each function keeps its own. */
    return strstr(producer, " -") && !strstr(producer, "GNU GIMPLE") ? TRAIT_BUILT_O0 : 0;
}

unsigned module_optimisation_of(const struct module *module, const struct module_function *function)
{
    enum {
        FIRST_CLANG_TO_LIST_CALLS = 11,
        FIRST_DWARF_TO_LIST_CALLS = 4,
    };
    const struct debug_info *debug = module->debug;
    const struct scope *scope = debug_info_scope_at(debug, function->start);
    while (scope && scope->parent != MAP_NONE)
        scope = &debug->scopes.items[scope->parent];
    const struct unit *unit = scope ? &debug->units.items[scope->unit] : NULL;
    if (!unit || !unit->producer)
        return 0;

    /* Clang records no options, but describes a function's calls only when it optimises. */
    const char *clang = strstr(unit->producer, "clang version ");
    if (clang && !strstr(unit->producer, "rustc")) {
        bool would_list =
            unit->version >= FIRST_DWARF_TO_LIST_CALLS &&
            strtol(clang + strlen("clang version "), NULL, 10) >= FIRST_CLANG_TO_LIST_CALLS;
        return would_list && !unit->lists_calls ? TRAIT_BUILT_O0 : 0;
    }
    unsigned trait = strncmp(unit->producer, "GNU ", 4) == 0 ? gcc_optimisation(unit->producer) : 0;
    /* A pragma or an attribute may have optimised this function after all. */
    if (trait == TRAIT_BUILT_O0 && !strstr(unit->producer, " -fomit-frame-pointer") &&
        !has_frame_pointer(module, function))
        return 0;
    return trait;
}
