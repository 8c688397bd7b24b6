#include "profile/graph/callers.h"

/* Instructions lie at even addresses, and only a caller's address has had 1 taken from it. */
static bool is_call(const struct stack_frame *frame)
{
    return frame->address % 2;
}

uint32_t *profile_callers(const struct profile *profile)
{
    const struct stack_frame *frames = profile->frames.items;
    uint32_t *callers = calloc(profile->frames.count, sizeof *callers);
    if (!callers)
        return NULL;
    /* With no call at all, the file was not written by that rule, and cannot tell. */
    bool can_tell = false;
    for (size_t i = STACK_FIRST; !can_tell && i < profile->frames.count; i++)
        can_tell = is_call(&frames[i]);

    /* Until its turn comes, a frame's entry says whether a handler's sample lies below it. */
    for (size_t i = 0; can_tell && i < profile->samples.count; i++)
        callers[profile->samples.items[i].stack] |= profile->samples.items[i].context.interrupt;
    for (size_t i = profile->frames.count; i-- > STACK_FIRST;) {
        uint32_t parent = frames[i].parent;
        bool begins_handler = callers[i] && parent >= STACK_FIRST && !is_call(&frames[parent]);
        callers[parent] |= callers[i];
        callers[i] = begins_handler ? STACK_ROOT : parent;
    }
    callers[STACK_ROOT] = callers[STACK_CUT_SHORT] = STACK_ROOT;
    return callers;
}
