#include "cli/capturing.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "profile/cores.h"

#include "os/file.h"
#include "view/function_search.h"
#include "view/text/annotate.h"

#include <string.h>

enum {
    MAX_MATCHES = 200
};

static const struct option options[] = {
    {"elf", OPTION_PATH, "ELF", "The firmware, if it is no longer where the capture found it."},
    {"source-map", OPTION_TEXT, "FROM=TO",
     "Look under the folder TO for source files that were built under FROM.", .repeats = true},
    {"source-only", OPTION_FLAG, NULL, "Leave out the instructions, and so do without the ELF."},
    {"all", OPTION_FLAG, NULL, "Also show long stretches that cost nothing."},
    {"objdump", OPTION_PATH, "PROGRAM",
     "The disassembler. The default is the first on the PATH that reads the ELF."},
    {0},
};

struct matches {
    VECTOR(struct annotation) list;
};

static int costliest_first(const void *one, const void *other)
{
    const struct annotation *left = one;
    const struct annotation *right = other;
    if (left->cost.total != right->cost.total)
        return COMPARE(right->cost.total, left->cost.total);
    return COMPARE(left->function, right->function);
}

static enum status add_matches(const struct profile *profile, const char *wanted, bool exactly,
                               struct matches *matches, struct error *err)
{
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct function *function = &profile->functions.items[i];
        if (!function_search_matches(wanted, function->name, function->file, exactly))
            continue;
        if (matches->list.count == MAX_MATCHES)
            return error_set(
                err, "over %d functions are named '%s'; give more of the name, or FILE:NAME",
                MAX_MATCHES, wanted);
        struct annotation annotation;
        enum status status = annotation_build(&annotation, profile, i, err);
        if (status == STATUS_OK && annotation.cost.total &&
            !vector_push(&matches->list, annotation))
            status = error_no_memory(err);
        if (status != STATUS_OK || !annotation.cost.total)
            annotation_free(&annotation);
        if (status != STATUS_OK)
            return status;
    }
    vector_sort(&matches->list, costliest_first);
    return STATUS_OK;
}

static enum status explain_no_match(const struct profile *profile, struct image *image,
                                    const char *wanted, struct error *err)
{
    struct image_symbol symbol;
    for (size_t i = 0; image && image_function_nth(image, i, &symbol); i++) {
        struct image_place place;
        enum status status = image_resolve(image, symbol.address, &place, err);
        if (status != STATUS_OK)
            return status;
        const struct image_level *level = place.depth ? &place.levels[place.depth - 1] : NULL;
        if (level && function_search_matches(wanted, level->name, level->declared_file, false))
            return error_set(err, "%s is in the firmware, but none of the capture's %s fell in it",
                             wanted, profile_unit_name(profile->meta.unit));
    }
    error_write(err, "the capture has no %s in a function named '%s'",
                profile_unit_name(profile->meta.unit), wanted);
    function_search_suggest(profile, wanted, err);
    return STATUS_FAILED;
}

static void warn_of_gaps(const struct annotate_view *view, const struct profile *profile,
                         bool has_lines)
{
    bool has_cause = warnings_find(&profile->warnings, "no-debug-info") ||
                     warnings_find(&profile->warnings, "partial-debug-info") ||
                     warnings_find(&profile->warnings, "overlays");
    if (!has_lines)
        console_warning(
            "there are no source lines for this code%s",
            has_cause ? ""
                      : ": its file has no debug information, which -g gives and strip removes");
    if (view->missing_source)
        console_warning("cannot find %s; say where it is with --source-map FROM=TO",
                        view->missing_source);
    if (view->newest_source && profile->meta.date > 0 &&
        view->newest_source->modified > profile->meta.date)
        console_warning("%s was written after the capture began, so its lines may have moved",
                        view->newest_source->path);
    if (view->disassembler.lacked_objdump)
        console_warning("found no objdump that reads this %s code, so it is shown as bytes; name "
                        "the toolchain's with --objdump",
                        profile->meta.cpu);
    console_profile_warnings(profile);
}

static enum status print(struct annotate_view *view, const struct matches *matches,
                         struct error *err)
{
    struct buffer out = {0};
    enum status status = STATUS_OK;
    bool has_lines = false;
    for (size_t i = 0; status == STATUS_OK && i < matches->list.count; i++) {
        const struct annotation *annotation = &matches->list.items[i];
        buffer_string(&out, i ? "\n" : "");
        annotate_heading(&out, view, annotation);
        size_t before = out.size;
        status = annotate_source(&out, view, annotation, err);
        has_lines |= out.size > before;
        if (status == STATUS_OK && view->image)
            status = annotate_code(&out, view, annotation, err);
    }
    if (status == STATUS_OK)
        status = console_result(&out, err);
    if (status == STATUS_OK)
        warn_of_gaps(view, matches->list.items[0].profile, has_lines);
    buffer_free(&out);
    return status;
}

static enum status annotate(const struct arguments *arguments, const struct profile *profile,
                            struct annotate_view *view, struct error *err)
{
    const char *wanted = arguments->operands.items[0];
    if (profile->meta.unit == UNIT_TICKS)
        return error_set(err, "this capture timed whole calls, and knows nothing of their lines; "
                              "annotate a sampled or an exact one");
    enum status status = STATUS_OK;
    if (!arguments_has(arguments, "source-only"))
        status =
            capturing_reopen_elf(arguments, profile, ", or pass --source-only", &view->image, err);
    view->disassembler.image = view->image;

    struct matches matches = {0};
    for (int exactly = 1; exactly >= 0 && status == STATUS_OK && !matches.list.count; exactly--)
        status = add_matches(profile, wanted, exactly, &matches, err);
    if (status == STATUS_OK)
        status = matches.list.count ? print(view, &matches, err)
                                    : explain_no_match(profile, view->image, wanted, err);
    for (size_t i = 0; i < matches.list.count; i++)
        annotation_free(&matches.list.items[i]);
    vector_free(&matches.list);
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    struct annotate_view view = {
        .terminal = terminal_of(stdout),
        .shows_all = arguments_has(arguments, "all"),
        .disassembler.chosen = arguments_text(arguments, "objdump", NULL),
    };
    struct profile *profile = NULL;
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && arguments_nth(arguments, "source-map", i); i++)
        status = sources_add_mapping(&view.sources, arguments_nth(arguments, "source-map", i), err);
    if (status == STATUS_OK)
        status = loading_read(arguments, arguments->operands.items + 1,
                              arguments->operands.count - 1, &profile, err);
    if (status == STATUS_OK)
        status = profile_need_one_firmware(profile, "annotate", err);
    if (status == STATUS_OK)
        status = annotate(arguments, profile, &view, err);
    sources_free(&view.sources);
    disassembler_free(&view.disassembler);
    image_close(view.image);
    profile_free(profile);
    return status;
}

const struct command command_annotate = {
    .name = "annotate",
    .summary = "show a function's source and instructions, with the share of each",
    .usage = "FUNCTION [FILE] [--elf ELF]",
    .description = "Lists the function's source lines, and then its instructions, each with its "
                   "share of the function. Inlined code is marked with a >. With call stacks, the "
                   "Total column adds the time in callees.\n"
                   "FUNCTION may be one that was inlined. In C++ and Rust, parameters, template "
                   "arguments and outer namespaces may be left out; FILE:NAME chooses among static "
                   "functions. Every function that fits is shown, the costliest first.",
    .min_operands = 1,
    .max_operands = 2,
    .options = {options, time_options, filter_options, firmware_options},
    .examples =
        (const struct example[]){
            {"Find the hot lines of crc32 in the last capture.", "fwprof annotate crc32"},
            {"Read a capture from CI, with the sources in this folder.",
             "fwprof annotate parser.c:next_token ci.fwprof --elf app.elf --source-map "
             "/builds/app=."},
            {0},
        },
    .run = run,
};
