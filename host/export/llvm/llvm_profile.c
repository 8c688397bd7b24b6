/*
 * LLVM's sample profile in its text form, for Clang's -fprofile-sample-use. A function lists how
 * often each of its lines ran, by the line's distance from the function's first, and holds a
 * function of its own for each call that was inlined.
 */
#include "base/numbers.h"
#include "export/exporter.h"
#include "export/llvm/blocks.h"
#include "image/dwarf/debug_info.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    TOP = 0, /* The node above all functions. */
    LINE_OFFSET_MASK = 0xffff,
    /* Keeps the mean of a long block with one sample from rounding to 0. */
    SAMPLE_SCALE = 100,
};

/* A line of a function, a call from such a line, or a function: a whole one, or an inlined copy. */
struct node {
    uint32_t parent;
    uint64_t location; /* The line's offset and its discriminator. */
    enum node_kind {
        NODE_LINE,
        NODE_CALL,
        NODE_FUNCTION,
    } kind;
    const char *name;
    double count; /* Of a function, that of all its instructions. */
    double entries;
    uint32_t number;
};

struct weighed_address {
    uint64_t address;
    double weight;
};

struct builder {
    struct module *module;
    VECTOR(struct node) nodes;
    struct map indexes[NODE_FUNCTION + 1];
    struct strings names;
    struct counted_code code;
    double other_weight; /* In code that Clang did not compile. */
    double clang_weight;
    bool has_discriminators;
};

/* MAP_NONE when memory runs out. */
static uint32_t find_node(struct builder *builder, uint32_t parent, enum node_kind kind,
                          uint64_t location, const char *name)
{
    uint32_t text = strings_add(&builder->names, name);
    struct map *index = &builder->indexes[kind];
    uint32_t number = map_get(index, map_pack(parent, text), location);
    if (number != MAP_NONE || parent == MAP_NONE || text == MAP_NONE)
        return number;
    number = (uint32_t)builder->nodes.count;
    struct node node = {parent, location, kind, builder->names.texts.items[text], .number = number};
    return vector_push(&builder->nodes, node) &&
                   map_put(index, map_pack(parent, text), location, number)
               ? number
               : MAP_NONE;
}

/* LLVM packs three numbers into a discriminator, of 1, 7 or 14 bits each. This takes the lowest. */
static uint32_t take_component(uint32_t *packed)
{
    uint32_t bits = *packed;
    bool wide = bits & 0x40;
    *packed >>= bits & 1 ? 1 : wide ? 14 : 7;
    return bits & 1 ? 0 : (bits >> 1 & 0x1f) | (wide ? bits >> 2 & 0xfe0 : 0);
}

static uint64_t location_of(const struct declaration *function, uint32_t line,
                            uint32_t discriminator)
{
    return map_pack((line - function->line) & LINE_OFFSET_MASK, take_component(&discriminator));
}

static const char *linkage_name_of(const struct declaration *function)
{
    return function->linkage_name ? function->linkage_name : function->name;
}

/* The node of a scope, with `count` added to it and to all that hold it. TOP for a nameless one. */
static uint32_t count_scope(struct builder *builder, const struct scope *scope, double count)
{
    const struct debug_info *debug = builder->module->debug;
    const struct declaration *function = debug_info_declaration_of(debug, scope);
    uint32_t parent = TOP;
    uint64_t location = 0;
    if (function && scope->parent != MAP_NONE) {
        const struct scope *outer = &debug->scopes.items[scope->parent];
        parent = count_scope(builder, outer, count);
        if (parent == TOP)
            return TOP;
        if (parent != MAP_NONE)
            location = location_of(debug_info_declaration_of(debug, outer), scope->call_line,
                                   scope->call_discriminator);
    }
    uint32_t node =
        function ? find_node(builder, parent, NODE_FUNCTION, location, linkage_name_of(function))
                 : TOP;
    if (node != MAP_NONE)
        builder->nodes.items[node].count += count;
    return node;
}

/* A line ran as often as the most frequent of its instructions. */
static bool raise_count(struct builder *builder, uint32_t node, double count)
{
    if (node != MAP_NONE)
        builder->nodes.items[node].count = fmax(builder->nodes.items[node].count, count);
    return node != MAP_NONE;
}

static bool count_instruction(struct builder *builder, struct counted_instruction instruction)
{
    const struct debug_info *debug = builder->module->debug;
    const struct scope *scope = debug_info_scope_at(debug, instruction.address);
    const struct line_row *row = line_table_find(&debug->lines, instruction.address);
    uint32_t owner = scope ? count_scope(builder, scope, instruction.count) : TOP;
    if (owner == TOP || owner == MAP_NONE || !row || !row->line)
        return owner != MAP_NONE;

    /* GCC's discriminators mean nothing to Clang. */
    bool by_clang = debug->units.items[scope->unit].by_clang;
    *(by_clang ? &builder->clang_weight : &builder->other_weight) += instruction.count;
    uint32_t discriminator = by_clang ? row->discriminator : 0;
    builder->has_discriminators |= discriminator != 0;
    uint64_t location =
        location_of(debug_info_declaration_of(debug, scope), row->line, discriminator);
    /* The second number tells how many copies unrolling has made. */
    take_component(&discriminator);
    double count = instruction.count * fmax(take_component(&discriminator), 1);
    if (!raise_count(builder, find_node(builder, owner, NODE_LINE, location, ""), count))
        return false;

    const struct module_function *callee =
        instruction.callee ? module_function_at(builder->module, instruction.callee) : NULL;
    return !callee || count == 0 ||
           raise_count(builder,
                       find_node(builder, owner, NODE_CALL, location, callee->symbol->name), count);
}

static bool count_function(struct builder *builder)
{
    const struct debug_info *debug = builder->module->debug;
    for (size_t i = 0; i < builder->code.count; i++)
        if (!count_instruction(builder, builder->code.items[i]))
            return false;
    const struct scope *scope =
        builder->code.count ? debug_info_scope_at(debug, builder->code.items->address) : NULL;
    while (scope && scope->parent != MAP_NONE)
        scope = &debug->scopes.items[scope->parent];
    uint32_t node = scope ? count_scope(builder, scope, 0) : TOP;
    if (node != TOP && node != MAP_NONE)
        builder->nodes.items[node].entries += builder->code.items->count;
    return node != MAP_NONE;
}

static int by_address(const void *left, const void *right)
{
    return COMPARE(((const struct weighed_address *)left)->address,
                   ((const struct weighed_address *)right)->address);
}

static bool count_profile(struct builder *builder, const struct profile *profile)
{
    VECTOR(struct weighed_address) weights = {0};
    double scale = profile->meta.unit == UNIT_INSTRUCTIONS ? 1 : SAMPLE_SCALE;
    bool fits = true;
    for (size_t i = 0; fits && i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        struct weighed_address own = {profile->frames.items[sample->stack].address,
                                      scale * (double)sample->weight};
        if (sample->weight && sample->stack >= STACK_FIRST &&
            !(sample->context.flags & (SAMPLE_ASLEEP | SAMPLE_MASKED)))
            fits = vector_push(&weights, own);
    }
    for (size_t i = 0; fits && !profile->total && i < profile->calls.count; i++) {
        const struct call *call = &profile->calls.items[i];
        fits = vector_push(&weights,
                           ((struct weighed_address){call->callee, scale * (double)call->count}));
    }
    vector_sort(&weights, by_address);

    /* Timed and counted calls tell nothing of what ran inside a function. */
    bool whole = profile->meta.unit == UNIT_TICKS || !profile->total;
    for (size_t i = 0; fits && i < weights.count;) {
        const struct module_function *function =
            module_function_at(builder->module, weights.items[i].address);
        if (!function || !debug_info_scope_at(builder->module->debug, function->start)) {
            i++;
            continue;
        }
        fits = counted_code_read(&builder->code, builder->module, function);
        for (; i < weights.count && weights.items[i].address < function->end; i++)
            counted_code_add(&builder->code, weights.items[i].address, weights.items[i].weight);
        counted_code_pool(&builder->code, whole);
        fits = fits && count_function(builder);
    }
    vector_free(&weights);
    return fits;
}

static int in_file_order(const void *one, const void *other)
{
    const struct node *left = one;
    const struct node *right = other;
    if (left->parent != right->parent)
        return COMPARE(left->parent, right->parent);
    if (left->location != right->location)
        return COMPARE(left->location, right->location);
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    return left->count != right->count ? COMPARE(right->count, left->count)
                                       : strcmp(left->name, right->name);
}

/* The format has no quoting. No linkage name has such characters. */
static void append_name(struct buffer *out, const char *name)
{
    for (const char *at = name; *at; at++)
        buffer_u8(out, (uint8_t)*at <= ' ' || strchr(":[#!", *at) ||
                               (at == name && *at <= '9' && *at >= '0')
                           ? '_'
                           : (uint8_t)*at);
}

/* `firsts` has, for each node's number, where its children start in the sorted nodes. */
static void append_children(struct buffer *out, const struct builder *builder,
                            const uint32_t *firsts, uint32_t parent, size_t depth)
{
    const struct node *end = builder->nodes.items + builder->nodes.count;
    for (const struct node *node = &builder->nodes.items[firsts[parent]];
         firsts[parent] && node < end && node->parent == parent; node++) {
        if (node->kind == NODE_CALL) {
            buffer_u8(out, ' ');
        } else {
            buffer_string(out, out->size ? "\n" : "");
            buffer_repeat(out, ' ', depth);
        }
        if (depth && node->kind != NODE_CALL) {
            buffer_printf(out, "%" PRIu64, node->location >> 32);
            if ((uint32_t)node->location)
                buffer_printf(out, ".%" PRIu32, (uint32_t)node->location);
            buffer_string(out, ": ");
        }
        append_name(out, node->name);
        buffer_printf(out, "%s%" PRIu64, node->kind == NODE_LINE ? "" : ":",
                      saturating_round(node->count));
        if (!depth)
            buffer_printf(out, ":%" PRIu64, saturating_round(node->entries));
        append_children(out, builder, firsts, node->number, depth + 1);
    }
}

static bool append_nodes(struct buffer *out, struct builder *builder)
{
    uint32_t *firsts = calloc(builder->nodes.count, sizeof *firsts);
    if (!firsts)
        return false;
    qsort(builder->nodes.items + 1, builder->nodes.count - 1, sizeof(struct node), in_file_order);
    for (uint32_t i = (uint32_t)builder->nodes.count; i-- > 1;)
        firsts[builder->nodes.items[i].parent] = i;
    append_children(out, builder, firsts, TOP, 0);
    buffer_u8(out, '\n');
    free(firsts);
    return !out->failed;
}

static enum status write_llvm_profile(struct buffer *out, const struct export_request *request,
                                      struct error *err)
{
    struct builder builder = {image_main_module(request->image)};
    bool fits = vector_push(&builder.nodes, (struct node){0}) &&
                count_profile(&builder, request->profile) && append_nodes(out, &builder);
    enum status status = fits ? STATUS_OK : error_no_memory(err);
    if (fits && builder.clang_weight + builder.other_weight == 0)
        status = error_set(err, "none of the capture is in code that has source lines; build with "
                                "-g -fdebug-info-for-profiling, and capture again");
    else if (fits && !builder.has_discriminators)
        error_write(request->caveat,
                    "the firmware was not built by Clang with -fdebug-info-for-profiling, so the "
                    "profile cannot tell apart the branches of one line");
    vector_free(&builder.nodes);
    vector_free(&builder.code);
    for (size_t i = 0; i < ARRAY_COUNT(builder.indexes); i++)
        map_free(&builder.indexes[i]);
    strings_free(&builder.names);
    return status;
}

const struct exporter exporter_llvm_profile = {
    "llvm-profile", {".afdo", ".llvmprof"}, EXPORT_ELF | EXPORT_ONE_ELF, false, write_llvm_profile,
};
