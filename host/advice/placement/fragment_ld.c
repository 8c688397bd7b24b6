/* Input section descriptions, to INCLUDE in a script for GNU ld or lld. */
#include "advice/placement/fragment.h"

#include <string.h>

static bool can_select(const struct module *module, const struct input_section *section)
{
    (void)module;
    return section->by_name || section->object;
}

/* The two linkers quote differently, so a wildcard stands for whatever would need quoting. */
static void append_pattern(struct buffer *out, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        buffer_u8(out, fragment_is_plain((char[]){name[i], 0}, "_.$-") ? (uint8_t)name[i] : '?');
}

static void append_names(struct buffer *out, const struct module *module,
                         const struct input_section *section)
{
    /* Compilers put hot, unlikely and start-up code in .text.hot.NAME and the like. */
    static const char *const prefixes[] = {".literal.", ".text.", ".text.*."};
    bool has_literals = strcmp(module->info.cpu_name, "xtensa") == 0;
    size_t position = 0;
    for (const char *name; (name = fragment_next_name(module, section, &position)) != NULL;) {
        const char *separator = "*(";
        for (size_t i = !has_literals; i < ARRAY_COUNT(prefixes); i++, separator = " ") {
            buffer_printf(out, "%s%s", separator, prefixes[i]);
            append_pattern(out, name, strlen(name));
        }
        buffer_string(out, ")\n");
    }
}

/*
 * Builds make main.o, main.c.o or main.c.obj of main.c, after a folder, a library's prefix or
 * nothing. A name with no wildcard would be a file for the linker to open. CMake keeps all the
 * objects of a target called main in main.dir, which must not match.
 */
static void append_object(struct buffer *out, const struct input_section *section)
{
    const char *name = section->object;
    const char *suffix = strrchr(name, '.');
    size_t length = suffix && suffix > name ? (size_t)(suffix - name) : strlen(name);
    buffer_string(out, "*[!0-9A-Z_a-z]");
    append_pattern(out, name, length);
    buffer_printf(out, ".[!d]*(%s) [", section->section);
    append_pattern(out, name, 1);
    buffer_u8(out, ']');
    append_pattern(out, name + 1, length - (length > 0));
    buffer_printf(out, ".[!d]*(%s)\n", section->section);
}

static void write_ld(struct buffer *out, const struct fragment *fragment)
{
    buffer_printf(
        out,
        "/* %s\n"
        " * INCLUDE this in an output section that stands before .text in the script. */\n",
        fragment->summary);
    for (size_t i = 0; i < fragment->sections->count; i++) {
        const struct input_section *section = &fragment->sections->items[i];
        append_names(out, fragment->module, section);
        if (section->object)
            append_object(out, section);
    }
}

const struct fragment_format fragment_ld = {
    "ld",
    ".ld",
    "the ELF does not name its object file or its section; keep the debug information, take off "
    "any section attribute, and with -flto, give -ffunction-sections to the link too",
    can_select,
    write_ld,
};
