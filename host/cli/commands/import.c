#include "cli/capturing.h"
#include "import/addresses/columns.h"
#include "import/importers.h"
#include "profile/file/record.h"

#include <string.h>

enum {
    FORMAT_AUTO
};

/* Files that are easily given by mistake. */
static const struct {
    const char *signature;
    const char *explanation;
} mistakes[] = {
    {FILE_SIGNATURE, "is a capture file already; give it to `fwprof report`"},
    {"\177ELF", "is an ELF file; name the firmware first, and the data to import second"},
    {"\037\213\010", "is compressed; unpack it, as in `zcat FILE | fwprof import ELF -`"},
};

static enum status refuse_mistakes(struct input *input, struct error *err)
{
    const uint8_t *data;
    size_t size;
    enum status status = input_peek(input, strlen(FILE_SIGNATURE), &data, &size, err);
    for (size_t i = 0; status == STATUS_OK && i < ARRAY_COUNT(mistakes); i++) {
        size_t length = strlen(mistakes[i].signature);
        if (size >= length && memcmp(data, mistakes[i].signature, length) == 0)
            return error_set(err, "%s %s", input->name, mistakes[i].explanation);
    }
    return status;
}

static const char *format_name(size_t index)
{
    if (index == FORMAT_AUTO)
        return "auto";
    const struct importer *importer = importer_at(index - 1);
    return importer ? importer->name : NULL;
}

struct importing {
    struct capture *capture;
    double rate; /* From --rate, or 0. */
};

static void apply_rate(const struct importing *importing)
{
    if (importing->rate > 0) {
        importing->capture->sink.meta->rate = importing->rate;
        importing->capture->sink.meta->seconds = 0;
    }
}

static enum status poll_capture(void *context, struct error *err)
{
    struct importing *importing = context;
    struct capture *capture = importing->capture;
    apply_rate(importing);
    enum status status = capture->begun ? capture_poll(capture, err) : STATUS_OK;
    return status == STATUS_OK && !capture_continues(capture) ? STATUS_END : status;
}

static enum status read_input(const struct importing *importing, const struct importer *importer,
                              struct import *import, struct error *err)
{
    const char *name = import->input->name;
    enum status status = capture_begin(importing->capture, importer->name, name, err);
    if (status == STATUS_OK)
        status = importer->read(import, err);
    apply_rate(importing);
    if (status != STATUS_OK)
        return status == STATUS_END ? importer_unrecognised(import->input, err) : status;
    if (sink_is_empty(import->sink))
        return error_set(err, "%s, read as --format %s, holds no samples and no calls", name,
                         importer->name);
    if (!import->input->stopped)
        return STATUS_OK;
    return sink_warn(import->sink, err, "import-stopped",
                     "the import was interrupted, so this may be only the start of %s", name);
}

static enum status import_file(struct capture *capture, const struct arguments *arguments,
                               struct error *err)
{
    const char *path = arguments->operands.items[1];
    const char *output = capture->settings.output;
    struct error old;
    error_write(&old, "%s.old", output);
    if (file_is_same(path, output) && file_info_of(path).regular)
        return error_usage(err, "%s is both the input and the output; name another with -o", path);
    if (file_is_same(path, old.text) && file_exists(output))
        return error_usage(
            err,
            "%s is the input, and the earlier %s would replace it; name another output with -o",
            path, output);

    struct importing importing = {capture, arguments_real(arguments, "rate", 0)};
    struct input input;
    struct import import = {&input,
                            &capture->sink,
                            arguments_integer(arguments, "dump", 0),
                            arguments_text(arguments, "columns", NULL),
                            .rate = importing.rate,
                            (double)arguments_integer(arguments, "cpu-hz", 0)};
    size_t format = arguments_choice(arguments, "format", FORMAT_AUTO);
    const struct importer *importer = format == FORMAT_AUTO ? NULL : importer_at(format - 1);
    if (import.columns)
        importer = &importer_addresses;
    enum status status = input_open(&input, path, err);
    input.poll = poll_capture;
    input.context = &importing;
    /* A file can be read again after a failure, but what came through a pipe is gone. */
    capture->settings.whole_or_nothing = !input.live && strcmp(path, "-") != 0;
    enum likelihood likelihood = LIKELIHOOD_CERTAIN;
    if (status == STATUS_OK && !importer)
        status = refuse_mistakes(&input, err);
    if (status == STATUS_OK && !importer)
        status = importer_detect(&input, &importer, &likelihood, err);
    if (status == STATUS_OK && arguments_has(arguments, "core-elf") &&
        strcmp(importer->name, "stream") != 0)
        status = error_usage(err, "--core-elf applies only to --format stream");
    if (status == STATUS_OK)
        status = capturing_add_core_elfs(capture, arguments, err);
    import.guessed = likelihood < LIKELIHOOD_CERTAIN;
    if (status == STATUS_OK)
        status = read_input(&importing, importer, &import, err);
    input_close(&input);
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    const char *columns = arguments_text(arguments, "columns", NULL);
    const char *format = format_name(arguments_choice(arguments, "format", FORMAT_AUTO));
    if (columns && strcmp(format, "auto") != 0 && strcmp(format, importer_addresses.name) != 0)
        return error_usage(err, "--columns applies only to --format addresses");
    if (columns && columns_check_names(columns, err) != STATUS_OK)
        return STATUS_USAGE;
    return capturing_run(arguments, import_file, err);
}

static const struct option options[] = {
    {"format", OPTION_CHOICE, "FORMAT", "What INPUT holds. The default tells it from the content.",
     .choices = format_name},
    {"rate", OPTION_AMOUNT, "HZ", "The samples were taken this often, whatever INPUT says."},
    {"cpu-hz", OPTION_COUNT, "HZ", "The core's clock, which the timestamps of SWO count."},
    {"dump", OPTION_COUNT, "N", "Of several dumps in a log, take this one, from 1."},
    {"columns", OPTION_TEXT, "NAMES",
     "What the columns of a list of addresses are, as in time,pc,count. Any but pc and count is "
     "left "
     "out; pcs means many on a line."},
    {"", .lists = capturing_core_options},
    {0},
};

static const struct example examples[] = {
    {"Read a stream that was saved from a UART.", "fwprof import app.elf uart.bin"},
    {"Read what OpenOCD's profile command wrote.", "fwprof import app.elf gmon.out -o old.fwprof"},
    {"Read a list of PCs, taken 100 times a second, from a script.",
     "./poll-pc.sh | fwprof import app.elf - --format addresses --rate 100"},
    {0},
};

const struct command command_import = {
    .name = "import",
    .summary = "make a capture file from saved data, or from another tool's",
    .usage = "ELF INPUT [OPTIONS]",
    .description =
        "Reads a saved stream, a memory dump or console log with the runtime's tables, a "
        "gmon.out, SWO bytes, a cygprofile dump, Zephyr's perf printbuf, GDB's backtraces or a "
        "list of addresses, and names its addresses from ELF.\n"
        "INPUT may be of any length, and - is standard input.",
    .min_operands = 2,
    .max_operands = 2,
    .options = {options, output_options, firmware_options},
    .examples = examples,
    .run = run,
};
