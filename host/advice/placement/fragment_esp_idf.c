/*
 * A linker fragment for ESP-IDF's ldgen. Its usual entries name each function's archive, which the
 * ELF does not tell. So this has a scheme of its own, which takes sections from any archive.
 */
#include "advice/placement/fragment.h"

#include <string.h>

static bool is_usable(const char *name)
{
    return fragment_is_plain(name, "_.");
}

static bool can_select(const struct module *module, const struct input_section *section)
{
    return section->by_name && !section->object &&
           is_usable(module->functions.items[section->first_function].symbol->name);
}

static void write_esp_idf(struct buffer *out, const struct fragment *fragment)
{
    buffer_printf(out, "# %s\n# List this in the LDFRAGMENTS of idf_component_register.\n",
                  fragment->summary);
    /* ldgen refuses an empty list. */
    if (!fragment->sections->count)
        return;
    bool has_literals = strcmp(fragment->module->info.cpu_name, "xtensa") == 0;
    buffer_string(out, "[sections:fwprof_hot]\nentries:\n");
    for (size_t i = 0; i < fragment->sections->count; i++) {
        size_t position = 0;
        for (const char *name; (name = fragment_next_name(
                                    fragment->module, &fragment->sections->items[i], &position));) {
            if (is_usable(name) && has_literals)
                buffer_printf(out, "    .literal.%s\n", name);
            if (is_usable(name))
                buffer_printf(out, "    .text.%s\n", name);
        }
    }
    buffer_string(out, "\n[scheme:fwprof_hot]\nentries:\n    fwprof_hot -> iram0_text\n"
                       "\n[mapping:fwprof_hot]\narchive: *\nentries:\n    * (fwprof_hot)\n");
}

const struct fragment_format fragment_esp_idf = {
    "esp-idf",
    ".lf",
    "it takes only functions that have sections of their own, and no $ in their names",
    can_select,
    write_esp_idf,
};
