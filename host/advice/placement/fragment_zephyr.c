/*
 * Calls of zephyr_code_relocate, one for each source file. A linker snippet would not do: every
 * place that Zephyr has for one comes after .text, which has taken the sections by then.
 */
#include "advice/placement/fragment.h"

#include "advice/evidence.h"
#include "image/dwarf/debug_info.h"
#include "image/names.h"

#include <string.h>

static const char preamble[] =
    "# include() this in CMakeLists.txt, and set CONFIG_CODE_DATA_RELOCATION=y.\n"
    "if(KERNEL_VERSION_STRING VERSION_LESS 4.1)\n"
    "    message(FATAL_ERROR \"Relocating single functions needs Zephyr 4.1\")\n"
    "endif()\n"
    "if(NOT FWPROF_LOCATION)\n"
    "    set(FWPROF_LOCATION RAM_TEXT) # Or ITCM_TEXT, or another region's.\n"
    "endif()\n"
    "if(FWPROF_LOCATION MATCHES \"^S?RAM(_TEXT)?$\" AND CONFIG_CPU_CORTEX_M AND CONFIG_ARM_MPU\n"
    "        AND CONFIG_XIP AND NOT CONFIG_CODE_DATA_RELOCATION_SRAM)\n"
    "    message(FATAL_ERROR \"Code in RAM needs CONFIG_CODE_DATA_RELOCATION_SRAM=y\")\n"
    "endif()\n"
    "function(fwprof_relocate file filter)\n"
    "    # Zephyr wants the source's folder in the name of the object's, here app.dir.\n"
    "    get_filename_component(folder \"${file}\" DIRECTORY)\n"
    "    get_filename_component(name \"${file}\" NAME)\n"
    "    if(folder STREQUAL APPLICATION_SOURCE_DIR)\n"
    "        set(file \"${folder}/./${name}\")\n"
    "    endif()\n"
    "    zephyr_code_relocate(FILES \"${file}\" FILTER \"${filter}\" LOCATION ${FWPROF_LOCATION})\n"
    "endfunction()\n";

/* Zephyr splits its list of files at these, and globs each. */
static bool is_usable_path(const char *path)
{
    return !path[strcspn(path, "\n;,|*?[]\"$")];
}

static bool can_select(const struct module *module, const struct input_section *section)
{
    const struct unit *unit = section->unit;
    const struct line_row *row = line_table_find(&module->debug->lines, section->start);
    return section->by_name && !section->object && unit && unit->name &&
           is_usable_path(unit->name) && unit->name[0] != '<' &&
           (names_path_is_absolute(unit->name) || (unit->folder && is_usable_path(unit->folder))) &&
           !(row && row->file && evidence_is_library_file(row->file) &&
             evidence_is_library_file(unit->folder ? unit->folder : unit->name));
}

static void append_path(struct buffer *out, const char *path)
{
    for (; *path; path++)
        buffer_u8(out, *path == '\\' ? '/' : (uint8_t)*path);
}

/* As a regular expression of Python's, with nothing that CMake would take for its own. */
static void append_name(struct buffer *out, const char *name)
{
    for (; *name; name++)
        buffer_u8(out, fragment_is_plain((char[]){*name, 0}, "_") ? (uint8_t)*name : '.');
}

static void append_unit(struct buffer *out, const struct fragment *fragment, size_t first)
{
    const struct input_sections *sections = fragment->sections;
    const struct unit *unit = sections->items[first].unit;
    buffer_string(out, "fwprof_relocate(\"");
    if (!names_path_is_absolute(unit->name)) {
        append_path(out, unit->folder);
        buffer_u8(out, '/');
    }
    append_path(out, unit->name);
    buffer_string(out, "\"\n    \"^[.](text|literal)([.][a-z]+)?[.](");
    const char *separator = "";
    for (size_t i = first; i < sections->count; i++) {
        size_t position = 0;
        for (const char *name;
             sections->items[i].unit == unit &&
             (name = fragment_next_name(fragment->module, &sections->items[i], &position));
             separator = "|") {
            buffer_string(out, separator);
            append_name(out, name);
        }
    }
    buffer_string(out, ")$\")\n");
}

static void write_zephyr(struct buffer *out, const struct fragment *fragment)
{
    buffer_printf(out, "# %s\n%s", fragment->summary, preamble);
    struct map written = {0};
    for (size_t i = 0; i < fragment->sections->count; i++) {
        uintptr_t unit = (uintptr_t)fragment->sections->items[i].unit;
        if (map_get(&written, unit, 0) != MAP_NONE)
            continue;
        out->failed |= !map_put(&written, unit, 0, 1);
        append_unit(out, fragment, i);
    }
    map_free(&written);
}

const struct fragment_format fragment_zephyr = {
    "zephyr",
    ".cmake",
    "Zephyr moves only what it compiles with -g and without -flto, and no library of the toolchain",
    can_select,
    write_zephyr,
};
