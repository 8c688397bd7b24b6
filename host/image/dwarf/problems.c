/* Says why lines or inlined functions are missing, and what to do about it. */
#include "image/dwarf/debug_info.h"

static bool has_section(const struct module *module, const char *name)
{
    return elf_file_section(&module->file, name).bytes.left > 0;
}

static bool is_damaged(struct dwarf_files *files)
{
    const struct dwarf_file *file;
    for (size_t i = 0; (file = dwarf_files_nth(files, i)); i++)
        if (file->damaged)
            return true;
    return false;
}

static void explain_missing(const struct dwarf_files *files, struct error *why)
{
    error_write(why, "its debug information is split, and %s ", files->missing);
    error_append(why, files->missing_is_stale ? "is from another build" : "is missing");
    if (files->missing_count > 1)
        error_append(why, " (%zu such files cannot be used)", files->missing_count);
    error_append(why, "; put this build's beside the ELF, or build it again");
}

/* False where there is no debug information to be had, or all of it has been read. */
static bool explain_unread(const struct module *module, struct error *why)
{
    struct dwarf_files *files = &module->debug->files;
    const struct elf_section *sections = files->main.sections.of;
    bool has_lines = module->info.has_dwarf;
    if (files->failed_compression)
        error_write(why,
                    "its debug information is compressed with %s, and is damaged or too large "
                    "to expand; copy or build it again",
                    files->failed_compression);
    else if (!has_lines && module->debug_link && module->debug_file.state != ELF_USABLE)
        error_write(
            why, "its debug information was moved to %s, %s; put this build's beside the ELF",
            module->debug_link,
            module->debug_link_is_stale ? "which is from another build" : "which is missing");
    else if (files->missing_count)
        explain_missing(files, why);
    else if (!has_lines && sections[SECTION_INFO].bytes.left && !sections[SECTION_LINE].bytes.left)
        error_write(
            why, "its debug information has no line table; keep .debug_line in the linker script");
    else if (is_damaged(files))
        error_write(why, "its debug information is damaged, or in a dialect of DWARF that fwprof "
                         "cannot read; copy or build it again");
    else if (!has_lines && (has_section(module, ".stab") || has_section(module, ".debug")))
        error_write(why, "its debug information is in a format older than DWARF 2; compile it "
                         "with -gdwarf-4");
    else
        return false;
    return true;
}

bool debug_info_explain(struct module *module)
{
    struct image_info *info = &module->info;
    struct error why;
    module->has_unread_dwarf = explain_unread(module, &why);
    if (module->has_unread_dwarf)
        error_prefix(&why, "%s %s", info->path,
                     !info->has_dwarf ? "gives no lines or inlined functions"
                     : module->debug->files.missing_count
                         ? "lacks inlined functions"
                         : "lacks some lines or inlined functions");
    else if (!info->has_dwarf)
        error_write(&why,
                    "%s has no debug information, so there are no lines or inlined functions: "
                    "either strip or the linker removed it, or the compiler was not given -g",
                    info->path);
    else
        return true;
    info->debug_problem = strings_keep(module->strings, why.text);
    return info->debug_problem != NULL;
}
