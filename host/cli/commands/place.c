#include "base/text.h"
#include "cli/capturing.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "os/file.h"
#include "profile/cores.h"
#include "view/advice/placement.h"
#include "view/text/report.h"

#include <stdio.h>
#include <string.h>

static const char *format_name(size_t index)
{
    return fragment_format_at(index) ? fragment_format_at(index)->name : NULL;
}

static const struct option options[] = {
    {"size", OPTION_TEXT, "BYTES", "The room in the fast memory, such as 4096, 0x4000 or 16K."},
    {"format", OPTION_CHOICE, "FORMAT",
     "The kind of fragment; ld serves lld too. Without -o, it goes to standard output.",
     .choices = format_name},
    {"output", OPTION_PATH, "FILE",
     "Write the fragment to FILE. An ending of .cmake or .lf implies its format.", .letter = 'o'},
    {"exclude", OPTION_TEXT, "FUNCTION", "Leave this function where it is.", .repeats = true},
    {"elf", OPTION_PATH, "ELF", "The firmware, if it is no longer where the capture found it."},
    {"force", OPTION_FLAG, NULL, "Go on even if the capture is not of the firmware in ELF."},
    {"json", OPTION_FLAG, NULL, "Print one JSON object."},
    {0},
};

static enum status parse_size(const char *text, uint64_t *size, struct error *err)
{
    if (!text)
        return error_usage(err, "say how many bytes the fast memory has, with --size");
    bool is_hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    size_t length = strcspn(text, is_hexadecimal ? "KkM" : "KkMB");
    unsigned shift = !text[length] || text[length] == 'B' ? 0 : text[length] == 'M' ? 20 : 10;
    const char *rest = text + length + (shift > 0);
    char digits[32];
    snprintf(digits, sizeof digits, "%.*s", (int)length, text);
    if (length >= sizeof digits || (*rest && strcmp(rest, "B") != 0 && strcmp(rest, "iB") != 0) ||
        !text_to_uint(digits, size) || !*size || *size > UINT32_MAX >> shift)
        return error_usage(err,
                           "--size needs a number of bytes below 4 GB, such as 4096 or "
                           "16K, not '%s'",
                           text);
    *size <<= shift;
    return STATUS_OK;
}

static const struct fragment_format *choose_format(const struct arguments *arguments)
{
    const char *ending = strrchr(arguments_text(arguments, "output", ""), '.');
    size_t implied = 0;
    for (size_t i = 0; ending && fragment_format_at(i); i++)
        implied = strcmp(ending, fragment_format_at(i)->ending) == 0 ? i : implied;
    return fragment_format_at(arguments_choice(arguments, "format", implied));
}

/* Null where no fragment is wanted. */
static const char *output_of(const struct arguments *arguments)
{
    bool implied = arguments_has(arguments, "format") && !arguments_has(arguments, "json");
    return arguments_text(arguments, "output", implied ? "-" : NULL);
}

static enum status check_output(const struct arguments *arguments, const struct image *image,
                                struct error *err)
{
    const char *path = output_of(arguments);
    if (!path)
        return STATUS_OK;
    bool is_input = file_is_same(path, image_info(image)->path) ||
                    (!arguments->operands.count && file_is_same(path, DEFAULT_PROFILE));
    for (size_t i = 0; i < arguments->operands.count; i++)
        is_input |= file_is_same(path, arguments->operands.items[i]);
    if (is_input)
        return error_usage(err, "%s is both an input and the output; name another with -o", path);
    if (output_is_standard(path) && arguments_has(arguments, "json"))
        return error_usage(err, "--json takes standard output; name a file for the fragment");
    return STATUS_OK;
}

static enum status write_fragment(const char *path, const struct fragment_format *format,
                                  const struct placement *placement, const struct profile *profile,
                                  const struct image *image, struct error *err)
{
    struct error summary;
    placement_summary(&summary, placement, profile);
    error_prefix(&summary, "From fwprof place");
    struct buffer content = {0};
    format->write(&content,
                  &(struct fragment){image_main_module(image), &placement->sections, summary.text});
    enum status status = buffer_status(&content, err);
    if (status == STATUS_OK)
        status = file_write(path, content.data, content.size, err);
    if (status == STATUS_OK && !output_is_standard(path))
        console_note("wrote %s (%s)", path, format->name);
    buffer_free(&content);
    return status;
}

static enum status print(const struct arguments *arguments, const struct placement *placement,
                         const struct profile *profile, struct error *err)
{
    struct buffer out = {0};
    if (arguments_has(arguments, "json")) {
        placement_json(&out, placement, profile);
    } else {
        struct terminal terminal = terminal_of(stdout);
        report_heading(&out, profile, &terminal);
        placement_text(&out, placement, profile, &terminal);
    }
    enum status status = console_result(&out, err);
    buffer_free(&out);
    return status;
}

static enum status place(const struct arguments *arguments, uint64_t size, struct profile *profile,
                         struct image *image, struct error *err)
{
    const char **excluded = calloc(arguments->options.count + 1, sizeof *excluded);
    if (!excluded)
        return error_no_memory(err);
    for (size_t i = 0; arguments_nth(arguments, "exclude", i); i++)
        excluded[i] = arguments_nth(arguments, "exclude", i);
    struct placement_request request = {size, choose_format(arguments), excluded};
    struct placement placement = {0};
    const char *path = output_of(arguments);

    enum status status = placement_choose(&placement, profile, image, &request, err);
    if (status == STATUS_OK && !(path && output_is_standard(path)))
        status = print(arguments, &placement, profile, err);
    if (status == STATUS_OK && !arguments_has(arguments, "json"))
        console_profile_warnings(profile);
    if (status == STATUS_OK && path)
        status = write_fragment(path, request.format, &placement, profile, image, err);
    placement_free(&placement);
    free(excluded);
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    struct profile *profile = NULL;
    struct image *image = NULL;
    uint64_t size = 0;
    enum status status = parse_size(arguments_text(arguments, "size", NULL), &size, err);
    if (status == STATUS_OK)
        status = loading_read(arguments, arguments->operands.items, arguments->operands.count,
                              &profile, err);
    if (status == STATUS_OK && !profile->total)
        status = error_set(err, "the capture has no samples, so nothing shows what takes time; "
                                "sample the firmware, or use `run --exact`");
    if (status == STATUS_OK)
        status = profile_need_one_firmware(profile, "place", err);
    if (status == STATUS_OK)
        status = capturing_reopen_elf(arguments, profile, "", &image, err);
    if (status == STATUS_OK)
        status = check_output(arguments, image, err);
    if (status == STATUS_OK)
        status = place(arguments, size, profile, image, err);
    image_close(image);
    profile_free(profile);
    return status;
}

const struct command command_place = {
    .name = "place",
    .summary = "choose the functions to run from fast RAM",
    .usage = "[FILE...] --size BYTES [--elf ELF] [--format FORMAT] [-o FILE] [--json]",
    .description =
        "Chooses the functions that put the most time into BYTES of RAM or ITCM, allowing for "
        "alignment and for the veneers of calls that leave it. Code that runs before RAM is "
        "filled stays where it is. It also shows what other sizes would hold.\n"
        "The fragment moves those functions: ld is for a linker script to INCLUDE, zephyr for "
        "CMakeLists.txt, and esp-idf for LDFRAGMENTS. Build with -ffunction-sections.",
    .max_operands = SIZE_MAX,
    .options = {options, time_options, filter_options},
    .examples =
        (const struct example[]){
            {"See what 16 KB would hold.", "fwprof place --size 16K"},
            {"Move the hot code of one task.",
             "fwprof place --size 4096 --task control -o fast.ld"},
            {0},
        },
    .run = run,
};
