#include "timeline/tally.h"

#include <string.h>

bool tally_add(struct tally *tally, const char *name, double amount, uint32_t detail)
{
    uint32_t index = name ? strings_add(&tally->names, name) : MAP_NONE;
    if (index == MAP_NONE ||
        (index == tally->entries.count &&
         !vector_push(&tally->entries,
                      ((struct tally_entry){tally->names.texts.items[index], 0, detail}))))
        return false;
    tally->entries.items[index].amount += amount;
    tally->sum += amount;
    return true;
}

static int largest_first(const void *left, const void *right)
{
    const struct tally_entry *one = left;
    const struct tally_entry *other = right;
    return one->amount != other->amount ? COMPARE(other->amount, one->amount)
                                        : strcmp(one->name, other->name);
}

void tally_sort(struct tally *tally)
{
    vector_sort(&tally->entries, largest_first);
}

void tally_free(struct tally *tally)
{
    vector_free(&tally->entries);
    strings_free(&tally->names);
    *tally = (struct tally){0};
}
