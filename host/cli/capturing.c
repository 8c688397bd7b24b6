#include "cli/capturing.h"

#include "base/text.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "cli/progress.h"
#include "image/image.h"
#include "os/signals.h"
#include "profile/cores.h"
#include "profile/diagnosis/diagnose.h"
#include "profile/file/file.h"

#include <ctype.h>
#include <string.h>

const struct option output_options[] = {
    {"output", OPTION_PATH, "FILE",
     "Write the capture to FILE instead of " DEFAULT_PROFILE ". An earlier FILE becomes FILE.old.",
     .letter = 'o'},
    {"no-times", OPTION_FLAG, NULL, "Store only sums, so that the file stays small on a long run."},
    {0},
};

const struct option firmware_options[] = {
    {"extra-elf", OPTION_PATH, "FILE[@OFFSET]",
     "Also name the code of a bootloader, a ROM or a second image, moved by OFFSET.",
     .repeats = true},
    {"force", OPTION_FLAG, NULL, "Go on even if the firmware is not the one in ELF."},
    {0},
};

const struct option *capturing_core_options(size_t index)
{
    static const struct option options[] = {
        {"core-elf", OPTION_TEXT, "N=FILE",
         "Core N runs the firmware in FILE, and the others that in ELF.", .repeats = true},
        {0},
    };
    return index == 0 ? options : NULL;
}

const struct option limit_options[] = {
    {"duration", OPTION_AMOUNT, "SECONDS", "Stop after this long."},
    {"samples", OPTION_COUNT, "N", "Stop after this many samples."},
    {0},
};

static enum status add_extra_elf(struct image *image, const char *argument, struct error *err)
{
    const char *at = strrchr(argument, '@');
    if (!at || file_exists(argument))
        return image_add_extra(image, argument, 0, err);

    bool negative = at[1] == '-';
    uint64_t offset;
    if (!text_to_uint(at + 1 + negative, &offset))
        return error_usage(err, "in --extra-elf %s, '%s' is no offset such as 0x8000000", argument,
                           at + 1);
    struct buffer path = {0};
    buffer_append(&path, argument, (size_t)(at - argument));
    enum status status = buffer_status(&path, err);
    if (status == STATUS_OK)
        status = image_add_extra(image, buffer_text(&path), negative ? 0 - offset : offset, err);
    buffer_free(&path);
    return status;
}

enum status capturing_open_elf(const struct arguments *arguments, const char *path,
                               struct image **image, struct error *err)
{
    *image = NULL;
    enum status status = image_open(path, image, err);
    if (status != STATUS_OK)
        return status;
    for (size_t i = 0; status == STATUS_OK && arguments_nth(arguments, "extra-elf", i); i++)
        status = add_extra_elf(*image, arguments_nth(arguments, "extra-elf", i), err);
    if (status != STATUS_OK) {
        image_close(*image);
        *image = NULL;
    }
    return status;
}

enum status capturing_reopen_elf(const struct arguments *arguments, const struct profile *profile,
                                 const char *alternative, struct image **image, struct error *err)
{
    *image = NULL;
    const char *path = arguments_text(arguments, "elf", profile->meta.firmware);
    if (!arguments_has(arguments, "elf") && !file_exists(path))
        return error_set(err, "the capture's firmware, %s, is not there; give it with --elf%s",
                         path, alternative);
    enum status status = capturing_open_elf(arguments, path, image, err);
    if (status != STATUS_OK || arguments_has(arguments, "force") || !profile->meta.identity[0])
        return status;
    const char *identity = image_info(*image)->identity;
    if (strcmp(identity, profile->meta.identity) != 0)
        return error_set(err,
                         "%s is not the firmware that was profiled (it is %s, and the capture is "
                         "of %s); capture again, or give the earlier build with --elf%s",
                         path, identity, profile->meta.identity, alternative);
    return STATUS_OK;
}

enum status capturing_open_image(const struct arguments *arguments, struct image **image,
                                 struct error *err)
{
    return capturing_open_elf(arguments, arguments->operands.items[0], image, err);
}

enum status capturing_add_core_elfs(struct capture *capture, const struct arguments *arguments,
                                    struct error *err)
{
    bool named[UINT8_MAX + 1] = {0};
    const char *argument;
    for (size_t i = 0; (argument = arguments_nth(arguments, "core-elf", i)); i++) {
        char *end;
        unsigned long core = strtoul(argument, &end, 10);
        if (!isdigit((unsigned char)*argument) || core > UINT8_MAX || *end != '=' || !end[1])
            return error_usage(
                err, "--core-elf takes a core and a file, such as 1=net.elf, not '%s'", argument);
        if (named[core])
            return error_usage(err, "--core-elf names core %lu twice", core);
        named[core] = true;
        if (capture->settings.output && file_is_same(capture->settings.output, end + 1))
            return error_usage(err, "%s is the ELF itself; name another file with -o", end + 1);
        struct image *image;
        enum status status = capturing_open_elf(arguments, end + 1, &image, err);
        if (status == STATUS_OK)
            status = cores_give_image(&capture->sink, (uint8_t)core, image, err);
        if (status != STATUS_OK)
            return status;
    }
    return STATUS_OK;
}

struct capture_settings capturing_settings(const struct arguments *arguments)
{
    return (struct capture_settings){
        .output = arguments_text(arguments, "output", DEFAULT_PROFILE),
        .duration = arguments_real(arguments, "duration", 0),
        .sample_limit = arguments_integer(arguments, "samples", 0),
        .force = arguments_has(arguments, "force"),
        .without_times = arguments_has(arguments, "no-times"),
    };
}

/* As the user named it, unless another run took that name. Null for a pipe or a device. */
static const char *written_file(const struct capture *capture)
{
    const char *file = profile_writer_file(capture->writer);
    return file && file_is_same(file, capture->settings.output) ? capture->settings.output : file;
}

static void say_what_was_written(const struct capture *capture)
{
    const struct profile *profile = capture->profile;
    const char *output = capture->settings.output;
    const char *file = written_file(capture);
    struct error amount;
    const char *unit = profile_unit_name(profile->meta.unit);
    int length = (int)strlen(unit) - (profile->total == 1);
    error_write(&amount, "%s %.*s", text_count(profile->total).text, length, unit);
    if (profile->meta.has_calls && profile->meta.unit != UNIT_INSTRUCTIONS)
        error_append(&amount, " and %s calls", text_count(profile_call_count(profile)).text);
    if (profile->trace_events)
        error_append(&amount, " and %s events", text_count(profile->trace_events).text);
    if (profile_core_count(profile) > 1)
        error_append(&amount, " of %u cores", profile_core_count(profile));
    if (profile_seconds(profile) > 0)
        error_append(&amount, " over %s", text_seconds(profile_seconds(profile)).text);
    if (!file) {
        console_note("sent the capture (%s) to %s: %s", profile->meta.method,
                     output_is_standard(output) ? "standard output" : output, amount.text);
        return;
    }
    if (file != output)
        console_warning(
            "another run wrote %s meanwhile, or a program holds it open, so this capture is in %s",
            output, file);
    bool usual = strcmp(file, DEFAULT_PROFILE) == 0;
    console_note("wrote %s (%s): %s; see `fwprof report%s%s`", file, profile->meta.method,
                 amount.text, usual ? "" : " ", usual ? "" : file);
}

/* Keeps what there is, whatever the method's `status`, and gives the status of the whole. */
static enum status conclude(struct capture *capture, enum status status, struct error *err)
{
    struct error later;
    bool keep =
        status == STATUS_OK || !(capture->settings.whole_or_nothing || capture->sink.discard);
    if (status == STATUS_OK)
        status = capture_finish(capture, err);
    else if (keep)
        capture_finish_failed(capture, err);
    /* Advice that cannot be worked out is no reason to fail a capture that is on the disk. */
    if (capture->finished)
        (void)profile_diagnose(capture->profile, &later);
    if (keep && capture->begun)
        console_profile_warnings(capture->profile);

    if (capture->finished)
        say_what_was_written(capture);
    else if (keep && profile_writer_published(capture->writer) && written_file(capture) &&
             file_exists(written_file(capture)))
        error_append(err, "; %s holds the capture up to then", written_file(capture));
    return status;
}

enum status capturing_run(const struct arguments *arguments, capturing_method *method,
                          struct error *err)
{
    struct image *image;
    enum status status = capturing_open_image(arguments, &image, err);
    if (status != STATUS_OK)
        return status;

    signals_catch_stop();
    struct progress progress;
    struct capture_settings settings = capturing_settings(arguments);
    settings.observer = progress_start(&progress, output_is_standard(settings.output));
    struct capture capture;
    status = capture_open(&capture, image, &settings, err);
    if (status == STATUS_OK) {
        status = method(&capture, arguments, err);
        progress_end(&progress);
        status = conclude(&capture, status, err);
    }
    capture_close(&capture);
    image_close(image);
    return status;
}
