#include "advice/evidence.h"

#include "advice/rule.h"
#include "profile/diagnosis/overhead.h"
#include "profile/graph/callers.h"

#include <string.h>

bool evidence_is_library_file(const char *file)
{
    static const char *const folders[] = {
        "/libgloss/", "/libc/",        "/libm/",   "/libgcc/", "/compiler-rt/",
        "/libstdc++", "/include/c++/", "/libcxx/", "/rustc/",  "/library/core/",
    };
    for (size_t i = 0; i < ARRAY_COUNT(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return false;
}

/* A toolchain's libraries, or a vendor's start-up code, may have lines where the rest has none. */
static bool users_code_has_lines(const struct profile *profile)
{
    bool has_lines = false;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        if (strcmp(function->name, "main") == 0)
            return function->line != 0;
        has_lines = has_lines ||
                    (function->line && function->file && !evidence_is_library_file(function->file));
    }
    return has_lines;
}

static bool describe_functions(struct evidence *evidence)
{
    const struct profile *profile = evidence->profile;
    bool has_lines = users_code_has_lines(profile);

    static const char *const reserved[] = {"__*", "std::*", "core::*", "alloc::*", NULL};
    const char *file = NULL;
    bool in_library_file = false;
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        struct evidence_function *known = &evidence->functions[i];
        if (function->file != file)
            in_library_file = (file = function->file) && evidence_is_library_file(file);
        for (size_t j = 0; !known->owner && rule_at(j); j++)
            if (rule_at(j)->owns && rule_at(j)->owns(function))
                known->owner = rule_at(j);
        /* Where the user's code has lines, what has none came ready-built. */
        known->in_library = in_library_file || (has_lines && !function->line) ||
                            name_is_one_of(function->name, reserved);
        known->is_profiler = overhead_is_runtime(function->name);
        if (map_get(&evidence->handlers, (uintptr_t)function->name, 0) != MAP_NONE &&
            !map_put(&evidence->handlers, (uintptr_t)function->name, 1, i))
            return false;
    }
    return true;
}

static void describe_frames(struct evidence *evidence)
{
    const struct profile *profile = evidence->profile;
    for (uint32_t i = STACK_FIRST; i < profile->frames.count; i++) {
        const struct place *place = profile_place_at(profile, profile->frames.items[i].address);
        struct evidence_frame *frame = &evidence->frames[i];
        *frame = evidence->frames[evidence->callers[i]];
        frame->place = place && place->depth ? place : NULL;
        if (!frame->place)
            continue;
        const struct evidence_function *function =
            &evidence->functions[evidence_outer_line(evidence, place)->function];
        frame->routine = !frame->routine && function->owner ? i : frame->routine;
        if (!frame->section && place->traits.section_part == SECTION_INSIDE)
            frame->section = i;
        frame->in_profiler |= function->is_profiler;
    }
}

static void measure_sections(struct evidence *evidence)
{
    const struct profile *profile = evidence->profile;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        const struct evidence_frame *frame = &evidence->frames[sample->stack];
        const struct place *place =
            frame->section ? evidence->frames[frame->section].place : frame->place;
        if (!place || !place->traits.section_part || profile_is_idle(profile, sample->context))
            continue;
        struct evidence_function *function =
            &evidence->functions[evidence_outer_line(evidence, place)->function];
        *(frame->section ? &function->masked : &function->sections) += sample->weight;
    }
}

bool evidence_gather(struct evidence *evidence, const struct profile *profile)
{
    *evidence = (struct evidence){
        .profile = profile,
        .functions = calloc(profile->functions.count + 1, sizeof *evidence->functions),
        .frames = calloc(profile->frames.count, sizeof *evidence->frames),
        .callers = profile_callers(profile),
    };
    bool fits = evidence->functions && evidence->frames && evidence->callers;
    for (size_t i = 0; fits && i < profile->handlers.count; i++)
        fits = map_put(&evidence->handlers, (uintptr_t)profile->handlers.items[i].name, 0, 0);
    if (!fits || !describe_functions(evidence))
        return false;
    describe_frames(evidence);
    measure_sections(evidence);
    return true;
}

void evidence_free(struct evidence *evidence)
{
    free(evidence->functions);
    free(evidence->frames);
    free(evidence->callers);
    map_free(&evidence->handlers);
}

const struct function *evidence_function_of(const struct evidence *evidence, uint32_t frame)
{
    const struct place *place = evidence->frames[frame].place;
    return place
               ? &evidence->profile->functions.items[evidence_outer_line(evidence, place)->function]
               : NULL;
}

uint32_t evidence_handler_function(const struct evidence *evidence, const char *name)
{
    return map_get(&evidence->handlers, (uintptr_t)name, 1);
}

uint32_t evidence_polling_frame(const struct evidence *evidence, uint32_t stack)
{
    for (int level = 0; level < 2; level++, stack = evidence->callers[stack]) {
        const struct place *place = evidence->frames[stack].place;
        if (place && place->traits.polling_depth)
            return stack;
    }
    return STACK_ROOT;
}

const struct source_line *evidence_next_line(const struct evidence *evidence,
                                             struct line_walk *walk)
{
    const struct place *place = evidence->frames[walk->frame].place;
    if (place && walk->level >= place->depth) {
        *walk = (struct line_walk){evidence->callers[walk->frame]};
        place = evidence->frames[walk->frame].place;
    }
    return place ? &evidence->profile->lines.items[place->first + walk->level++] : NULL;
}
