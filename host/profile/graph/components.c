/* Tarjan's algorithm, with a stack of its own, because call chains can be as long as the graph. */
#include "profile/graph/components.h"

struct visit {
    uint32_t number; /* In the order of first visits, from 1. */
    uint32_t lowest; /* The least number that it can reach among the open rows. */
    uint32_t caller;
    uint32_t next_edge;
};

struct search {
    struct components *components;
    const struct edge *edges;
    VECTOR(struct visit) visits;
    VECTOR(uint32_t) open; /* Visited, and in no component yet. */
    uint32_t visited;
};

static void enter(struct search *search, uint32_t row, uint32_t caller)
{
    search->visited++;
    search->visits.items[row] = (struct visit){search->visited, search->visited, caller,
                                               search->components->first_edge.items[row]};
    search->open.items[search->open.count++] = row;
}

static void close_component(struct search *search, uint32_t head)
{
    struct components *components = search->components;
    for (uint32_t row = MAP_NONE; row != head;) {
        row = search->open.items[--search->open.count];
        components->of_row.items[row] = components->count;
        components->rows.items[components->rows.count++] = row;
    }
    components->count++;
}

static void lower(struct visit *visit, uint32_t number)
{
    if (number < visit->lowest)
        visit->lowest = number;
}

static void search_from(struct search *search, uint32_t row)
{
    struct visit *visits = search->visits.items;
    enter(search, row, MAP_NONE);
    while (row != MAP_NONE) {
        struct visit *visit = &visits[row];
        if (visit->next_edge < search->components->first_edge.items[row + 1]) {
            const struct edge *edge = &search->edges[visit->next_edge++];
            uint32_t callee = edge->callee;
            if (edge->detached)
                continue;
            if (visits[callee].number == 0) {
                enter(search, callee, row);
                row = callee;
            } else if (search->components->of_row.items[callee] == MAP_NONE) {
                lower(visit, visits[callee].number);
            }
            continue;
        }
        if (visit->lowest == visit->number)
            close_component(search, row);
        row = visit->caller;
        if (row != MAP_NONE)
            lower(&visits[row], visit->lowest);
    }
}

bool components_find(struct components *components, const struct summary *summary)
{
    size_t count = summary->rows.count;
    struct search search = {.components = components, .edges = summary->edges.items};
    *components = (struct components){0};
    bool fits = vector_resize(&components->first_edge, count + 1) &&
                vector_resize(&components->of_row, count) &&
                vector_reserve(&components->rows, count) && vector_resize(&search.visits, count) &&
                vector_reserve(&search.open, count);

    uint32_t edge = 0;
    for (uint32_t row = 0; fits && row < count; row++) {
        while (edge < summary->edges.count && search.edges[edge].caller == row)
            edge++;
        components->first_edge.items[row + 1] = edge;
        components->of_row.items[row] = MAP_NONE;
    }
    for (uint32_t row = 0; fits && row < count; row++) {
        if (search.visits.items[row].number == 0)
            search_from(&search, row);
    }
    vector_free(&search.visits);
    vector_free(&search.open);
    return fits;
}

void components_free(struct components *components)
{
    vector_free(&components->first_edge);
    vector_free(&components->of_row);
    vector_free(&components->rows);
}
