#include "decode/events/slots.h"

#include "fwprof_wire.h"
#include "image/variables.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_LABEL = 200,
    /* Later ones share one, so that memory does not grow with the length of a run. */
    MOST_LABELS = 65536,
    /* An object inside a larger variable is more likely in a heap than in a structure. */
    LARGEST_OWNER = 1024,
};

static enum status add_label(struct sink *sink, const char *text, uint32_t *label,
                             struct error *err)
{
    return sink_add_label(sink, sink->labels->texts.count < MOST_LABELS ? text : "[later names]",
                          label, err);
}

static enum status name_by_literal(struct event_slot *slot, struct sink *sink, struct error *err)
{
    char text[LONGEST_LABEL + 1];
    size_t size = 0;
    const uint8_t *byte;
    while (size < LONGEST_LABEL && (byte = image_bytes(sink->image, slot->address + size, 1)) &&
           *byte)
        text[size++] = (char)*byte;
    text[size] = '\0';
    if (size == 0)
        snprintf(text, sizeof text, "name at 0x%08" PRIx64, slot->address);
    return add_label(sink, text, &slot->id, err);
}

static enum status name_by_symbol(struct event_slot *slot, struct sink *sink, struct error *err)
{
    struct image_symbol variable;
    if (!image_variable_at(sink->image, slot->address, &variable))
        return STATUS_OK;
    if (variable.address == slot->address)
        return add_label(sink, variable.name, &slot->id, err);
    char text[LONGEST_LABEL + 1];
    snprintf(text, sizeof text, "%.180s+%" PRIu64, variable.name, slot->address - variable.address);
    return variable.size <= LARGEST_OWNER ? add_label(sink, text, &slot->id, err) : STATUS_OK;
}

static enum status name_task(struct event_slot *slot, uint32_t head, const char *name,
                             struct sink *sink, struct stream_tasks *tasks, struct error *err)
{
    if (stream_tasks_identify(tasks, sink, (uint32_t)slot->address, name, &slot->id, err) !=
        STATUS_OK)
        return STATUS_FAILED;
    struct task_details details = task_details_of(sink->task_details, slot->id);
    details.is_idle |= (head & FWPROF_DEFINITION_IDLE) != 0;
    details.lower_is_urgent = head & FWPROF_DEFINITION_LOWER_IS_URGENT;
    details.priority = (int16_t)(head >> FWPROF_DEFINITION_PRIORITY_SHIFT);
    details.has_priority = true;
    return task_details_set(sink->task_details, slot->id, details) ? STATUS_OK
                                                                   : error_no_memory(err);
}

enum status event_slots_define(struct event_slot *slots, struct cursor *words, struct sink *sink,
                               struct stream_tasks *tasks, struct error *err)
{
    uint32_t head = cursor_u32(words);
    uint64_t address = cursor_u32(words);
    size_t fixed = 2;
    if (sink->meta->address_size == sizeof address) {
        address |= (uint64_t)cursor_u32(words) << 32;
        fixed++;
    }
    char name[FWPROF_MAX_TASK_NAME + 2] = "";
    size_t size = 4 * ((head >> FWPROF_DEFINITION_LENGTH_SHIFT & 0xf) - fixed);
    const uint8_t *text = cursor_take(words, size < sizeof name ? size : SIZE_MAX);
    if (words->failed)
        return STATUS_OK;
    if (size)
        memcpy(name, text, size);

    struct event_slot *slot = &slots[head % FWPROF_SLOTS];
    *slot = (struct event_slot){true, head >> FWPROF_DEFINITION_KIND_SHIFT & FWPROF_KIND_MASK, 0,
                                address};
    if (slot->kind == FWPROF_KIND_TASK)
        return address ? name_task(slot, head, name, sink, tasks, err) : STATUS_OK;
    if (slot->kind != FWPROF_KIND_OBJECT)
        return name_by_literal(slot, sink, err);
    return name[0] ? add_label(sink, name, &slot->id, err) : name_by_symbol(slot, sink, err);
}

enum status event_slot_label(struct event_slot *slot, enum block_reason reason, struct sink *sink,
                             struct error *err)
{
    if (slot->id)
        return STATUS_OK;
    char text[sizeof "semaphore 0x0123456789abcdef"];
    snprintf(text, sizeof text, "%s 0x%08" PRIx64,
             reason == BLOCK_MUTEX       ? "mutex"
             : reason == BLOCK_SEMAPHORE ? "semaphore"
             : reason == BLOCK_QUEUE     ? "queue"
                                         : "object",
             slot->address);
    return add_label(sink, text, &slot->id, err);
}
