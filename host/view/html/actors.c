#include "view/html/actors.h"

#include "timeline/names.h"
#include "view/html/facts.h"
#include "view/json.h"

void actors_free(struct actors *actors)
{
    vector_free(&actors->list);
    map_free(&actors->index);
}

uint32_t actors_find(struct actors *actors, struct actor actor)
{
    if (actor.interrupt)
        actor.task = 0;
    else
        actor.core = 0;
    uint64_t handler = map_pack(actor.interrupt, actor.core);
    uint32_t number = map_get(&actors->index, actor.task, handler);
    if (number != MAP_NONE)
        return number;
    number = (uint32_t)actors->list.count;
    actors->failed |=
        !vector_push(&actors->list, actor) || !map_put(&actors->index, actor.task, handler, number);
    return number;
}

void html_actors(struct buffer *out, const struct actors *actors, const struct profile *profile)
{
    struct timeline_names names = {profile};
    json_open(out, "actors", '[');
    for (size_t i = 0; i < actors->list.count; i++) {
        struct actor actor = actors->list.items[i];
        struct task_details details = task_details_of(&profile->task_details, actor.task);
        const char *name = actor.interrupt
                               ? timeline_interrupt_name(&names, actor.interrupt, actor.core)
                               : timeline_task_name(&names, actor.task);
        const char *handler = timeline_handler_name(profile, actor.interrupt, actor.core);
        out->failed |= !name;
        json_open(out, NULL, '{');
        html_text(out, "name", name ? name : "");
        json_text(out, "kind", actor.interrupt ? "interrupt" : actor.task ? "task" : "none");
        html_text(out, "handler", handler ? handler : "");
        json_flag(out, "isIdle", details.is_idle);
        json_real(out, "priority", details.priority, details.has_priority);
        json_real(out, "urgency", details.priority * (details.lower_is_urgent ? -1.0 : 1.0), true);
        buffer_u8(out, '}');
    }
    buffer_u8(out, ']');
    out->failed |= actors->failed;
    timeline_names_free(&names);
}
