#include "base/text.h"
#include "cli/capturing.h"
#include "cli/console.h"
#include "cli/exporters.h"
#include "cli/loading.h"
#include "image/image.h"
#include "os/file.h"
#include "os/terminal.h"
#include "view/source.h"

static const struct {
    const char *option;
    enum export_feature feature;
} feature_options[] = {
    {"by", EXPORT_BY},     {"inline", EXPORT_INLINE},     {"split-tasks", EXPORT_SPLIT_TASKS},
    {"base", EXPORT_BASE}, {"source-map", EXPORT_SOURCE}, {"no-source", EXPORT_SOURCE},
    {"elf", EXPORT_ELF},   {"force", EXPORT_ELF},
};

static const char *format_name(size_t index)
{
    const struct exporter *exporter = exporter_at(index);
    return exporter ? exporter->name : NULL;
}

/* Appends the names of the formats that have all the features. */
static void list_formats(struct error *err, unsigned features)
{
    const char *separator = " ";
    for (size_t i = 0; exporter_at(i); i++) {
        if ((exporter_at(i)->features & features) == features) {
            error_append(err, "%s%s", separator, exporter_at(i)->name);
            separator = ", ";
        }
    }
}

static enum status check_features(const struct arguments *arguments,
                                  const struct exporter *exporter, struct error *err)
{
    for (size_t i = 0; i < ARRAY_COUNT(feature_options); i++) {
        const char *option = feature_options[i].option;
        if (arguments_has(arguments, option) &&
            !(exporter->features & feature_options[i].feature)) {
            error_write(err, "--%s does not apply to %s, only to", option, exporter->name);
            list_formats(err, feature_options[i].feature);
            return STATUS_USAGE;
        }
    }
    return STATUS_OK;
}

static bool is_input(const struct arguments *arguments, const char *path)
{
    const char *base = arguments_text(arguments, "base", NULL);
    for (size_t i = 0; i < arguments->operands.count; i++) {
        if (file_is_same(path, arguments->operands.items[i]))
            return true;
    }
    return (base && file_is_same(path, base)) ||
           (!arguments->operands.count && file_is_same(path, DEFAULT_PROFILE));
}

static enum status choose_exporter(const struct arguments *arguments, const char *path,
                                   const struct exporter **exporter, struct error *err)
{
    *exporter = arguments_has(arguments, "format")
                    ? exporter_at(arguments_choice(arguments, "format", 0))
                    : exporter_for_path(path);
    if (!*exporter) {
        error_write(err, "name the format with --format:");
        list_formats(err, 0);
        return STATUS_USAGE;
    }
    if (is_input(arguments, path))
        return error_usage(err, "%s is both an input and the output; name another with -o", path);
    if ((*exporter)->binary && output_is_standard(path) && terminal_of(stdout).interactive)
        return error_usage(err, "%s is a binary format; name a file with -o", (*exporter)->name);
    return check_features(arguments, *exporter, err);
}

static enum status write_file(const struct exporter *exporter, const struct export_request *request,
                              const char *path, struct error *err)
{
    console_profile_warnings(request->profile);
    if (profile_is_empty(request->profile))
        return error_set(err, "there is nothing to export, so %s was not written", path);
    struct buffer content = {0};
    enum status status = exporter->write(&content, request, err);
    if (status == STATUS_OK && request->caveat->text[0])
        console_warning("%s", request->caveat->text);
    if (status == STATUS_OK)
        status = file_write(path, content.data, content.size, err);
    if (status == STATUS_OK && !output_is_standard(path) && file_info_of(path).regular)
        console_note("wrote %s (%s, %s bytes)", path, exporter->name,
                     text_count(content.size).text);
    buffer_free(&content);
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    const char *path = arguments_text(arguments, "output", NULL);
    if (!path)
        return error_usage(err, "name the file to write with -o; - is standard output");
    const char *base_path = arguments_text(arguments, "base", NULL);
    const struct exporter *exporter = NULL;
    struct profile *profile = NULL;
    struct profile *base = NULL;
    struct image *image = NULL;
    struct sources sources = {0};

    enum status status = choose_exporter(arguments, path, &exporter, err);
    for (size_t i = 0; status == STATUS_OK && arguments_nth(arguments, "source-map", i); i++)
        status = sources_add_mapping(&sources, arguments_nth(arguments, "source-map", i), err);
    if (status == STATUS_OK)
        status = loading_read(arguments, arguments->operands.items, arguments->operands.count,
                              &profile, err);
    if (status == STATUS_OK && (file_is_same(path, profile->meta.firmware) ||
                                file_is_same(path, arguments_text(arguments, "elf", ""))))
        status = error_usage(err, "%s is the firmware; name another output with -o", path);
    if (status == STATUS_OK && exporter->features & EXPORT_ONE_ELF)
        status = profile_need_one_firmware(profile, exporter->name, err);
    if (status == STATUS_OK && exporter->features & EXPORT_ELF)
        status = capturing_reopen_elf(arguments, profile, "", &image, err);
    if (status == STATUS_OK && base_path)
        status = loading_read(arguments, &base_path, 1, &base, err);
    if (status == STATUS_OK) {
        struct export_request request = {
            .profile = profile,
            .is_merged = arguments->operands.count > 1,
            .view = {.by = (enum grouping)arguments_choice(arguments, "by", BY_FUNCTION),
                     .inlined = arguments_has(arguments, "inline"),
                     .task_roots = arguments_has(arguments, "split-tasks")},
            .base = base,
            .sources = arguments_has(arguments, "no-source") ? NULL : &sources,
            .image = image,
            .caveat = &(struct error){""},
        };
        status = write_file(exporter, &request, path, err);
    }
    sources_free(&sources);
    image_close(image);
    profile_free(base);
    profile_free(profile);
    return status;
}

static const struct option options[] = {
    {"format", OPTION_CHOICE, "FORMAT", "What to write, where the name of OUTPUT does not say.",
     .choices = format_name},
    {"output", OPTION_PATH, "OUTPUT", "The file to write, or - for standard output.",
     .letter = 'o'},
    {"inline", OPTION_FLAG, NULL, "Show inlined functions on their own (html, folded, csv)."},
    {"by", OPTION_CHOICE, "GROUPING", "What a row stands for (csv).", .choices = grouping_name},
    {"split-tasks", OPTION_FLAG, NULL, "Start each stack with the name of its task (folded)."},
    {"base", OPTION_PATH, "OLD", "Show what has changed since this older capture (html)."},
    {"source-map", OPTION_TEXT, "FROM=TO",
     "Look under TO for the source files that were built under FROM (html).", .repeats = true},
    {"no-source", OPTION_FLAG, NULL, "Keep the text of your source out of the page (html)."},
    {"elf", OPTION_PATH, "ELF", "The firmware, if it has moved since the capture (llvm-profile)."},
    {"force", OPTION_FLAG, NULL, "Go on even if the capture is of another build (llvm-profile)."},
    {0},
};

static const struct example examples[] = {
    {"Make a flame graph to open in a browser.", "fwprof export --format html -o profile.html"},
    {"Colour it by what changed.",
     "fwprof export after.fwprof --base before.fwprof -o change.html"},
    {"Write the samples of the code in RAM for gprof.",
     "fwprof export --format gmon --range 0x20000000 0x20010000 -o gmon.out"},
    {0},
};

const struct command command_export = {
    .name = "export",
    .summary = "write a profile as a web page, or for another tool",
    .usage = "[FILE...] --format FORMAT -o OUTPUT [OPTIONS]",
    .description =
        "Writes html, one page with a flame graph, tables and source that works offline; "
        "gmon, for gprof; pprof; folded stacks, for flamegraph.pl and speedscope; "
        "callgrind, for KCachegrind; trace, the timeline for Perfetto; "
        "llvm-profile, for Clang's -fprofile-sample-use; or csv.\n"
        "Several files are merged, and the default is " DEFAULT_PROFILE ". OUTPUT "
        "appears whole or not at all.",
    .max_operands = SIZE_MAX,
    .options = {options, time_options, filter_options},
    .examples = examples,
    .run = run,
};
