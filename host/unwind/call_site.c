#include "unwind/call_site.h"

#include "cpu/instruction.h"
#include "unwind/rule.h"

#include <string.h>

static bool is_mcount(const struct image *image, uint64_t address)
{
    struct image_symbol function;
    return image_function_at(image, address, &function) && strstr(function.name, "mcount");
}

/* Whether the code from the entry on calls mcount, just before `end`, with no copy of the link. */
static bool omits_call_site(const struct image *image, uint64_t entry, uint64_t end)
{
    const struct cpu *cpu = image_info(image)->cpu;
    struct instruction instruction = {0};
    uint64_t at = entry;
    for (; at < end && image_decode(image, at, &instruction); at += instruction.size)
        if (instruction.adds && (instruction.left == cpu->link || instruction.right == cpu->link))
            return false;
    return at == end && (instruction.flow == FLOW_CALL_REGISTER ||
                         (instruction.flow == FLOW_CALL && is_mcount(image, instruction.target)));
}

enum status call_site_judge(struct image *image, uint64_t return_address, uint64_t callee,
                            enum call_site_verdict *verdict, struct error *err)
{
    const struct cpu *cpu = image_info(image)->cpu;
    struct image_symbol function;
    *verdict = CALL_SITE_PLAUSIBLE;
    if (!cpu || !image_function_at(image, callee, &function))
        return STATUS_OK;
    if (cpu->mcount_takes_call_site && omits_call_site(image, function.address, callee)) {
        *verdict = CALL_SITE_NOT_PASSED;
        return STATUS_OK;
    }

    const struct site_facts *facts =
        site_facts_at(image, (struct code_site){function.address, true});
    if (facts && facts->handles_traps) {
        *verdict = CALL_SITE_OF_TRAP;
    } else if (facts && return_address) {
        /* A function may also start just after a call that never returns. */
        facts = site_facts_at(image, (struct code_site){return_address, false});
        if (facts && facts->starts_function && facts->callee != function.address)
            *verdict = CALL_SITE_TASK_EXIT;
    }
    return facts ? STATUS_OK : error_no_memory(err);
}
