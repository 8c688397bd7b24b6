#include "advice/placement/placement.h"

#include "advice/placement/far_calls.h"
#include "advice/placement/start_up.h"
#include "base/text.h"
#include "image/dwarf/debug_info.h"
#include "os/file.h"
#include "profile/diagnosis/overhead.h"

#include <string.h>

enum {
    /* The densest candidates that fill the largest size this many times are enough. */
    CANDIDATE_FACTOR = 2,
    VENEER_ALIGNMENT_SLACK = 4,
};

/* Less is what runs once, such as a constructor, and would only clutter the list. */
static const double least_share = 2e-5;

/* The sections that move together, since one name selects them all. */
struct candidate {
    size_t first_section;
    size_t section_count;
    uint64_t weight;
    uint64_t size;
};

struct planner {
    struct image *image;
    const struct module *module;
    const struct placement_request *request;
    /* For each of the module's functions. */
    uint64_t *weights;
    bool *early;
    bool *before_program; /* It runs before the C library starts, if perhaps after the copy. */
    bool *seen;
    uint32_t *namesakes; /* The next in a ring of those that have one name. */
    uint32_t *holders;

    struct input_sections sections;
    VECTOR(struct candidate) candidates;
    struct knapsack knapsack; /* Its items are the first candidates. */
    uint64_t coarse_weight;   /* In files that lack function sections. */
    uint64_t unnamed_weight;  /* That the format cannot select. */
    const char *coarse_file;
};

static void weigh_functions(struct planner *planner, const struct profile *profile)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct sample *sample = &profile->samples.items[i];
        struct sample_context context = sample->context;
        if (!sample->weight || sample->stack < STACK_FIRST || context.flags & SAMPLE_MASKED ||
            profile_is_idle(profile, context))
            continue;
        const struct module_function *function =
            module_function_at(planner->module, profile->frames.items[sample->stack].address);
        if (function)
            planner->weights[function - planner->module->functions.items] += sample->weight;
    }
}

static bool link_namesakes(struct planner *planner)
{
    const struct module *module = planner->module;
    struct strings names = {0};
    VECTOR(uint32_t) firsts = {0};
    bool fits = true;
    for (uint32_t i = 0; fits && i < module->functions.count; i++) {
        const char *name = module->functions.items[i].symbol->name;
        /* The cold part of a function is in a section of that function's name. */
        const char *cold = strstr(name, ".cold");
        uint32_t number =
            strings_add_sized(&names, name, cold ? (size_t)(cold - name) : strlen(name));
        fits = number != MAP_NONE && (number < firsts.count || vector_push(&firsts, i));
        planner->namesakes[i] = i;
        if (fits && firsts.items[number] != i) {
            planner->namesakes[i] = planner->namesakes[firsts.items[number]];
            planner->namesakes[firsts.items[number]] = i;
        }
    }
    strings_free(&names);
    vector_free(&firsts);
    return fits;
}

static enum status describe(const struct planner *planner, size_t index,
                            struct placed_function *described, struct error *err)
{
    const struct module_function *function = &planner->module->functions.items[index];
    struct image_place place;
    enum status status = image_resolve(planner->image, function->start, &place, err);
    const char *symbol = function->symbol->name;
    *described = (struct placed_function){
        status == STATUS_OK && place.depth ? place.levels[place.depth - 1].name : symbol, symbol,
        function->end - function->start, planner->weights[index]};
    return status;
}

/* They are treated as start-up code is. */
static enum status mark_excluded(struct planner *planner, struct error *err)
{
    for (const char *const *name = planner->request->excluded; *name; name++) {
        bool found = false;
        for (size_t i = 0; i < planner->module->functions.count; i++) {
            struct placed_function function;
            if (describe(planner, i, &function, err) != STATUS_OK)
                return STATUS_FAILED;
            size_t length = strlen(*name);
            if (strcmp(function.symbol, *name) == 0 ||
                (strncmp(function.name, *name, length) == 0 &&
                 (!function.name[length] || function.name[length] == '(')))
                found = planner->early[i] = true;
        }
        if (!found)
            return error_set(err, "--exclude names '%s', and %s has no such function", *name,
                             planner->module->info.path);
    }
    return STATUS_OK;
}

/* Adds the section of a function to the candidate. Sets `stays` if it must not or cannot move. */
static bool add_section(struct planner *planner, struct candidate *candidate, size_t function,
                        bool *stays)
{
    const struct module *module = planner->module;
    struct input_section section = input_section_of(module, function);
    uint64_t weight = 0;
    bool is_users = true;
    for (size_t i = section.first_function; i < section.first_function + section.function_count;
         i++) {
        const char *name = module->functions.items[i].symbol->name;
        weight += planner->weights[i];
        planner->seen[i] = true;
        is_users &= !planner->early[i] && !overhead_is_runtime(name) && !far_calls_is_veneer(name);
    }
    if (section.lacks_function_sections && weight) {
        planner->coarse_weight += weight;
        planner->coarse_file = planner->coarse_file ? planner->coarse_file : section.unit->name;
    }
    bool named = planner->request->format->can_select(module, &section);
    planner->unnamed_weight += is_users && !named ? weight : 0;
    *stays |= !is_users || !named;
    candidate->weight += weight;
    candidate->size += input_section_room(module, &section);
    candidate->section_count++;
    return vector_push(&planner->sections, section);
}

static bool add_candidate(struct planner *planner, uint32_t function)
{
    struct candidate candidate = {planner->sections.count};
    bool stays = false;
    if (!add_section(planner, &candidate, function, &stays))
        return false;
    bool by_name = planner->sections.items[candidate.first_section].by_name;
    for (uint32_t other = planner->namesakes[function]; by_name && other != function;
         other = planner->namesakes[other])
        if (!planner->seen[other] && input_section_of(planner->module, other).by_name &&
            !add_section(planner, &candidate, other, &stays))
            return false;
    return stays || vector_push(&planner->candidates, candidate);
}

static int densest_first(const void *one, const void *other)
{
    const struct candidate *left = one;
    const struct candidate *right = other;
    int order = COMPARE((double)right->weight * (double)left->size,
                        (double)left->weight * (double)right->size);
    return order ? order : COMPARE(left->first_section, right->first_section);
}

static int by_callee(const void *left, const void *right)
{
    return COMPARE(((const struct knapsack_call *)left)->callee,
                   ((const struct knapsack_call *)right)->callee);
}

static void merge_calls(struct knapsack *knapsack, struct knapsack_item *item)
{
    size_t count = knapsack->calls.count - item->first_call;
    if (!count)
        return;
    struct knapsack_call *calls = &knapsack->calls.items[item->first_call];
    qsort(calls, count, sizeof *calls, by_callee);
    for (size_t i = 0; i < count; i++) {
        if (item->call_count && calls[item->call_count - 1].callee == calls[i].callee)
            calls[item->call_count - 1].growth += calls[i].growth;
        else
            calls[item->call_count++] = calls[i];
    }
    knapsack->calls.count = item->first_call + item->call_count;
}

static bool make_items(struct planner *planner, uint64_t largest_size)
{
    struct knapsack *knapsack = &planner->knapsack;
    struct far_calls costs = far_calls_of(planner->module);
    *knapsack = (struct knapsack){.holders = planner->holders,
                                  .function_count = planner->module->functions.count,
                                  .veneer_size = costs.veneer_size};
    memset(planner->holders, 0xff, knapsack->function_count * sizeof *planner->holders);
    vector_sort(&planner->candidates, densest_first);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < planner->candidates.count && bytes < CANDIDATE_FACTOR * largest_size;
         i++) {
        const struct candidate *candidate = &planner->candidates.items[i];
        struct knapsack_item item = {candidate->weight, candidate->size, knapsack->calls.count};
        bytes += candidate->size <= largest_size ? candidate->size : 0;
        for (size_t j = 0; j < candidate->section_count; j++) {
            const struct input_section *section =
                &planner->sections.items[candidate->first_section + j];
            for (size_t k = 0; k < section->function_count; k++)
                planner->holders[section->first_function + k] = i;
            if (!far_calls_find(planner->module, costs, section, knapsack))
                return false;
        }
        merge_calls(knapsack, &item);
        if (!vector_push(&knapsack->items, item))
            return false;
    }
    return true;
}

/* The size that was asked for comes last, so that its choice stays in the items. */
static bool fill_each_size(struct planner *planner, struct placement *placement)
{
    for (unsigned turn = 1; turn <= PLACEMENT_SIZES; turn++) {
        unsigned i = (PLACEMENT_ASKED + turn) % PLACEMENT_SIZES;
        uint64_t size = (planner->request->size << i) >> PLACEMENT_ASKED;
        uint64_t slack = planner->knapsack.veneer_size ? VENEER_ALIGNMENT_SLACK : 0;
        struct knapsack_load load;
        if (!knapsack_fill(&planner->knapsack, size > slack ? size - slack : 0, &load))
            return false;
        slack = load.veneer_bytes ? slack : 0;
        placement->outcomes[i] = (struct placement_outcome){size, load.bytes + slack, load.weight};
        placement->veneer_bytes = load.veneer_bytes + slack;
    }
    return true;
}

static int heaviest_first(const void *one, const void *other)
{
    const struct placed_function *left = one;
    const struct placed_function *right = other;
    return left->self != right->self ? COMPARE(right->self, left->self)
                                     : strcmp(left->symbol, right->symbol);
}

static int by_address(const void *left, const void *right)
{
    return COMPARE(((const struct input_section *)left)->start,
                   ((const struct input_section *)right)->start);
}

static bool is_chosen(const struct planner *planner, size_t function)
{
    uint32_t holder = planner->holders[function];
    return holder != UINT32_MAX && planner->knapsack.items.items[holder].chosen;
}

static enum status list_choice(const struct planner *planner, struct placement *placement,
                               struct error *err)
{
    const struct knapsack *knapsack = &planner->knapsack;
    bool fits = true;
    for (size_t i = 0; fits && i < knapsack->function_count; i++) {
        bool chosen = is_chosen(planner, i);
        struct placed_function function;
        if (!chosen && !(planner->early[i] && planner->weights[i]))
            continue;
        if (describe(planner, i, &function, err) != STATUS_OK)
            return STATUS_FAILED;
        fits = chosen ? vector_push(&placement->functions, function)
                      : vector_push(&placement->start_up, function);
    }
    for (size_t i = 0; i < knapsack->items.count; i++) {
        const struct candidate *candidate = &planner->candidates.items[i];
        for (size_t j = 0; fits && knapsack->items.items[i].chosen && j < candidate->section_count;
             j++)
            fits = vector_push(&placement->sections,
                               planner->sections.items[candidate->first_section + j]);
    }
    vector_sort(&placement->functions, heaviest_first);
    vector_sort(&placement->start_up, heaviest_first);
    vector_sort(&placement->sections, by_address);
    return fits ? STATUS_OK : error_no_memory(err);
}

static enum status warn_of_order(const struct planner *planner, struct profile *profile,
                                 struct error *err)
{
    struct error names = {""};
    for (size_t i = 0; i < planner->module->functions.count; i++)
        if (planner->before_program[i] && is_chosen(planner, i))
            error_append(&names, "%s%s", names.text[0] ? ", " : "",
                         planner->module->functions.items[i].symbol->name);
    if (!names.text[0])
        return STATUS_OK;
    return profile_warn(profile, err, "copy-order",
                        "start-up code calls %.200s right after it copies .data; fill the fast "
                        "memory before that, or use --exclude",
                        names.text);
}

static enum status warn(const struct planner *planner, struct profile *profile, struct error *err)
{
    static const double notable_percent = 1;
    double coarse = 100 * (double)planner->coarse_weight / (double)profile->total;
    double unnamed = 100 * (double)planner->unnamed_weight / (double)profile->total;
    enum status status = STATUS_OK;
    if (coarse >= notable_percent)
        status =
            profile_warn(profile, err, "no-function-sections",
                         "%.1f%% of the time is in files such as %s that were built without "
                         "-ffunction-sections, so their functions can move only all "
                         "together; add that option, and capture again",
                         coarse, planner->coarse_file ? path_base_name(planner->coarse_file) : "?");
    else if (!planner->module->info.has_dwarf)
        status = profile_warn(profile, err, "no-function-sections",
                              "without debug information, the ELF does not tell whether it was "
                              "built with -ffunction-sections, which the fragment needs");
    if (status == STATUS_OK && unnamed >= notable_percent)
        status =
            profile_warn(profile, err, "unplaceable",
                         "%.1f%% of the time is in code that a fragment for %s cannot select: %s",
                         unnamed, planner->request->format->name, planner->request->format->limit);
    if (status == STATUS_OK && module_find_symbol(planner->module, "__cxa_throw") &&
        module_find_symbol(planner->module, "__exidx_start"))
        status = profile_warn(profile, err, "exception-tables",
                              "the firmware throws C++ exceptions, and GNU ld sorts their table by "
                              "load address; if the fast memory lies above flash, load its section "
                              "after .text, with AT(), or no exception will be caught");
    if (status == STATUS_OK && !planner->module->info.cpu)
        status = profile_warn(profile, err, "unsupported-cpu",
                              "fwprof does not decode %s, so it knows neither its start-up code "
                              "nor its literals and veneers; leave some room to spare",
                              planner->module->info.cpu_name);
    return status == STATUS_OK ? warn_of_order(planner, profile, err) : status;
}

static enum status plan(struct planner *planner, struct placement *placement,
                        struct profile *profile, struct error *err)
{
    const struct module *module = planner->module;
    weigh_functions(planner, profile);
    if (mark_excluded(planner, err) != STATUS_OK)
        return STATUS_FAILED;
    bool fits = start_up_find(module, START_UP_DATA_COPIED, planner->early) &&
                start_up_find(module, START_UP_PROGRAM_STARTS, planner->before_program) &&
                link_namesakes(planner);
    for (uint32_t i = 0; fits && i < module->functions.count; i++)
        if ((double)planner->weights[i] > least_share * (double)profile->total &&
            !planner->seen[i] && module_section_at(module, module->functions.items[i].start))
            fits = add_candidate(planner, i);
    if (!fits ||
        !make_items(planner, planner->request->size << (PLACEMENT_SIZES - 1 - PLACEMENT_ASKED)) ||
        !fill_each_size(planner, placement))
        return error_no_memory(err);
    enum status status = list_choice(planner, placement, err);
    return status == STATUS_OK ? warn(planner, profile, err) : status;
}

enum status placement_choose(struct placement *placement, struct profile *profile,
                             struct image *image, const struct placement_request *request,
                             struct error *err)
{
    const struct module *module = image_main_module(image);
    size_t count = module->functions.count;
    struct planner planner = {
        image,
        module,
        request,
        .weights = calloc(count, sizeof *planner.weights),
        .early = calloc(count, sizeof *planner.early),
        .before_program = calloc(count, sizeof *planner.before_program),
        .seen = calloc(count, sizeof *planner.seen),
        .namesakes = calloc(count, sizeof *planner.namesakes),
        .holders = calloc(count, sizeof *planner.holders),
    };
    enum status status = planner.weights && planner.early && planner.before_program &&
                                 planner.seen && planner.namesakes && planner.holders
                             ? plan(&planner, placement, profile, err)
                             : error_no_memory(err);
    free(planner.weights);
    free(planner.early);
    free(planner.before_program);
    free(planner.seen);
    free(planner.namesakes);
    free(planner.holders);
    vector_free(&planner.sections);
    vector_free(&planner.candidates);
    vector_free(&planner.knapsack.items);
    vector_free(&planner.knapsack.calls);
    return status;
}

void placement_free(struct placement *placement)
{
    vector_free(&placement->functions);
    vector_free(&placement->start_up);
    vector_free(&placement->sections);
}
