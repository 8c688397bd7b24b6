/* Who masked interrupts. */
#include "view/text/report.h"

#include "base/text.h"
#include "profile/diagnosis/masking.h"

enum {
    HEAVIEST_LISTED = 5
};

void report_maskers(struct buffer *out, const struct report *report)
{
    const struct profile *profile = report->summary->profile;
    struct maskers maskers;
    out->failed |= !maskers_find(&maskers, profile);
    size_t longest = 0;
    bool explained = false;
    for (size_t i = 0; i < maskers.count; i++) {
        explained |= maskers.items[i].cause != LATE_UNEXPLAINED;
        longest = maskers.items[i].longest > maskers.items[longest].longest ? i : longest;
    }
    if (explained) {
        const struct table_column columns[] = {
            {"Masked", 0}, {maskers.items[longest].longest > 0 ? "Longest" : NULL, 0}};
        struct table table = {&report->terminal, columns, ARRAY_COUNT(columns), "By"};
        for (size_t i = 0; i < maskers.count; i++) {
            if (i >= HEAVIEST_LISTED && i != longest)
                continue;
            struct error name;
            masker_describe(&maskers.items[i], &name);
            table_share(&table, maskers.items[i].weight, profile->total, true);
            table_cell(&table, COLOUR_PLAIN, "%s",
                       maskers.items[i].longest > 0 ? text_seconds(maskers.items[i].longest).text
                                                    : "");
            table_label(&table, maskers.items[i].function ? COLOUR_PLAIN : COLOUR_CYAN, "",
                        name.text);
        }
        buffer_u8(out, '\n');
        table_finish(&table, out);
    }
    vector_free(&maskers);
}
