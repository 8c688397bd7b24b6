#include "cli/capturing.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "image/image.h"
#include "os/file.h"
#include "profile/traits/inspect.h"
#include "view/advice/findings.h"
#include "view/text/report.h"

static const struct option options[] = {
    {"elf", OPTION_PATH, "ELF",
     "The firmware. Only a capture from an earlier release needs it, and only if it has moved."},
    {"json", OPTION_FLAG, NULL, "Print one JSON object."},
    {0},
};

/* A capture holds what the rules need to know of its code, unless it is older than they are. */
static enum status inspect_firmware(const struct arguments *arguments, struct profile *profile,
                                    struct error *err)
{
    bool named = arguments_has(arguments, "elf");
    if (profile->has_traits && !named)
        return STATUS_OK;
    struct image *image;
    enum status status = capturing_reopen_elf(arguments, profile, "", &image, err);
    if (status == STATUS_OK) {
        status = profile_inspect(profile, image, 0, 0, err);
    } else if (!named && (image || !file_exists(profile->meta.firmware))) {
        struct error cause = *err;
        status = profile_warn(profile, err, "no-firmware",
                              "unoptimised, bytewise-memory and busy-wait were not checked: %s",
                              cause.text);
    }
    image_close(image);
    return status;
}

static enum status print(const struct arguments *arguments, const struct profile *profile,
                         const struct findings *findings, struct error *err)
{
    struct buffer out = {0};
    bool json = arguments_has(arguments, "json");
    if (json) {
        findings_json(&out, findings, profile);
    } else {
        struct terminal terminal = terminal_of(stdout);
        report_heading(&out, profile, &terminal);
        findings_text(&out, findings, &terminal);
    }
    enum status status = console_result(&out, err);
    if (status == STATUS_OK && !json)
        console_profile_warnings(profile);
    buffer_free(&out);
    return status;
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    struct profile *profile;
    struct findings findings = {0};
    enum status status = loading_read(arguments, arguments->operands.items,
                                      arguments->operands.count, &profile, err);
    if (status == STATUS_OK && !profile->total)
        status = error_set(err, "the capture has no samples, so nothing shows what takes time; "
                                "sample the firmware, or use `run --exact`");
    if (status == STATUS_OK)
        status = inspect_firmware(arguments, profile, err);
    if (status == STATUS_OK)
        status = advice_find(&findings, profile, err);
    if (status == STATUS_OK)
        status = print(arguments, profile, &findings, err);
    findings_free(&findings);
    profile_free(profile);
    return status;
}

const struct command command_advise = {
    .name = "advise",
    .summary = "say what to change, where a well-known slip costs time",
    .usage = "[FILE...] [--elf ELF] [--json]",
    .description =
        "Lists the well-known reasons for slow firmware that cost 1% or more of a capture: "
        "floating point and division in software, unoptimised code, a slow memcpy, busy waiting, "
        "the heap, printf, heavy interrupts and long critical sections. Each finding has its "
        "share, the function and line that cause it, and a remedy.\n"
        "To name the caller of a library's routine, the capture needs call stacks. FILE defaults "
        "to " DEFAULT_PROFILE ".",
    .max_operands = SIZE_MAX,
    .options = {options, time_options, filter_options, firmware_options},
    .examples =
        (const struct example[]){
            {"See what to change.", "fwprof advise"},
            {"The same for one task, for a script.", "fwprof advise --task control --json"},
            {0},
        },
    .run = run,
};
