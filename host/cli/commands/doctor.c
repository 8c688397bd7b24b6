#include "capture/doctor/doctor.h"

#include "base/text.h"
#include "cli/capturing.h"
#include "cli/console.h"
#include "cli/recording.h"
#include "image/image.h"
#include "os/signals.h"
#include "os/terminal.h"
#include "view/json.h"

/* A stream that is joined late has its next header within about two seconds. */
#define LONGEST_LISTENING 4.0
#define ENOUGH_LISTENING 1.0

enum {
    CODE_WIDTH = 11,
    TEXT_COLUMN = 6 + CODE_WIDTH + 1,
};

static void check_target(struct checklist *list, struct capture *capture, struct target *target,
                         const struct arguments *arguments)
{
    struct sampling_settings sampling = recording_sampling(arguments);
    bool can_run = doctor_check_hardware(list, target);
    if (!target->link->broken)
        doctor_check_samplers(list, capture, target, &sampling);
    bool is_same = doctor_check_identity(list, target, capture->settings.force);
    doctor_check_elf(list, capture->image);
    double rate = doctor_check_runtime(list, capture->image, is_same ? target : NULL);
    if (is_same && can_run)
        doctor_check_method(list, capture, target, &sampling, rate);
}

static enum status check_debugger(struct checklist *list, struct capture *capture,
                                  const struct arguments *arguments, const struct link_kind *kind,
                                  struct error *err)
{
    bool locked = false;
    struct link_settings settings = connecting_settings(arguments, capture->image);
    settings.locked = &locked;
    settings.spares_core = true;
    struct link *link;
    struct target target = {0};
    enum status status = kind->open_debugger(arguments, &settings, &link, err);
    if (status == STATUS_OK)
        status = target_open(&target, link, capture->image, err);
    if (status == STATUS_OK && link->reads_while_running)
        status = target_release(&target, err);
    if (status == STATUS_OK) {
        connecting_set_leaving(arguments, &target);
        checklist_add(list, "link", true, "%s", link->name);
        check_target(list, capture, &target, arguments);
    }
    bool checked = status == STATUS_OK;
    status = target_close(&target, status, err);
    if (status == STATUS_OK || status == STATUS_USAGE)
        return status;
    checklist_add(list, locked ? "protection" : "link", false, "%s", err->text);
    list->method = NULL;
    if (!checked) {
        doctor_check_elf(list, capture->image);
        doctor_check_runtime(list, capture->image, NULL);
    }
    return STATUS_OK;
}

static enum status stop_when_heard(void *context, struct capture *capture, struct error *err)
{
    (void)context, (void)err;
    capture->stop = !sink_is_empty(&capture->sink) && capture_elapsed(capture) > ENOUGH_LISTENING;
    return STATUS_OK;
}

static enum status check_wire(struct checklist *list, struct capture *capture,
                              const struct arguments *arguments, struct error *err)
{
    capture->settings.duration = LONGEST_LISTENING;
    capture->settings.observer.progress = stop_when_heard;
    enum status status = recording_run(capture, arguments, err);
    if (status == STATUS_USAGE)
        return status;
    doctor_check_wire(list, capture, status, err);
    return STATUS_OK;
}

static enum status check_link(struct checklist *list, struct image *image,
                              const struct arguments *arguments, const struct link_kind *kind,
                              struct error *err)
{
    struct capture capture;
    struct capture_settings settings = {.force = arguments_has(arguments, "force")};
    enum status status = capture_open(&capture, image, &settings, err);
    if (status == STATUS_OK)
        status = kind->open_debugger ? check_debugger(list, &capture, arguments, kind, err)
                                     : check_wire(list, &capture, arguments, err);
    capture_close(&capture);
    return status;
}

static enum status check_all(struct checklist *list, const struct arguments *arguments,
                             struct error *err)
{
    const struct link_kind *kind = NULL;
    enum status status = connecting_choose_link(arguments, true, &kind, err);
    if (status == STATUS_OK)
        status = recording_check_options(arguments, kind, err);
    if (status != STATUS_OK)
        return status;
    if (connecting_names_several(arguments, kind) || arguments_has(arguments, "core-elf"))
        return error_usage(err, "doctor looks at one core; give its own ELF and its own link");
    checklist_hide(list, arguments->operands.items[0]);
    for (size_t i = 0; i < arguments->options.count; i++) {
        const struct given_option *given = &arguments->options.items[i];
        if (given->option->kind == OPTION_PATH || given->option->kind == OPTION_TEXT)
            checklist_hide(list, given->values[0]);
    }
    struct image *image;
    status = capturing_open_image(arguments, &image, err);
    if (status == STATUS_OK) {
        status = check_link(list, image, arguments, kind, err);
        image_close(image);
    } else if (status != STATUS_USAGE) {
        checklist_add(list, "elf", false, "%s", err->text);
        status = STATUS_OK;
    }
    return status == STATUS_OK && list->failed ? error_no_memory(err) : status;
}

static void write_json(struct buffer *out, const struct checklist *list)
{
    buffer_string(out, "{");
    json_count(out, "version", 1, true);
    json_text(out, "release", FWPROF_RELEASE);
    json_text(out, "method", list->method);
    json_real(out, "rate", list->rate, list->method && list->rate > 0);
    json_open(out, "checks", '[');
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        json_open(out, NULL, '{');
        json_text(out, "code", check->code);
        json_flag(out, "ok", check->ok);
        json_text(out, "text", check->text);
        buffer_string(out, "}");
    }
    buffer_string(out, "]}\n");
}

static void write_text(struct buffer *out, const struct checklist *list)
{
    struct terminal terminal = terminal_of(stdout);
    buffer_string(out, "fwprof " FWPROF_RELEASE "\n");
    for (size_t i = 0; i < list->checks.count; i++) {
        const struct check *check = &list->checks.items[i];
        buffer_printf(out, "%s%-4s%s  %-*s ",
                      terminal_colour(&terminal, check->ok ? COLOUR_GREEN : COLOUR_RED),
                      check->ok ? "ok" : "FAIL", terminal_colour(&terminal, COLOUR_PLAIN),
                      CODE_WIDTH, check->code);
        size_t width = text_width(check->code);
        text_append_wrapped(out, check->text,
                            TEXT_COLUMN + (width > CODE_WIDTH ? width - CODE_WIDTH : 0),
                            TEXT_COLUMN, terminal.interactive ? terminal.width : SIZE_MAX);
    }
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    signals_catch_stop();
    struct checklist list = {0};
    struct buffer out = {0};
    signals_block_suspend();
    enum status status = check_all(&list, arguments, err);
    signals_allow_suspend();
    if (status == STATUS_OK) {
        (arguments_has(arguments, "json") ? write_json : write_text)(&out, &list);
        status = console_result(&out, err);
        *exit_status = list.method ? EXIT_STATUS_OK : EXIT_STATUS_FAILED;
    }
    buffer_free(&out);
    checklist_free(&list);
    return status;
}

static const struct option options[] = {
    {"json", OPTION_FLAG, NULL, "Print one JSON object."},
    {0},
};

static const struct example examples[] = {
    {"Check a Nucleo board before its first capture.",
     "fwprof doctor app.elf --openocd-config board/st_nucleo_f4.cfg"},
    {"Find out why nothing comes from a UART.",
     "fwprof doctor app.elf --serial /dev/ttyUSB0 --baud 921600"},
    {0},
};

const struct command command_doctor = {
    .name = "doctor",
    .summary = "check the probe, the chip and the firmware, without disturbing them",
    .usage = "ELF LINK [--json] [OPTION...]",
    .description = "Takes the link and the options of `fwprof record`, and prints a checklist that "
                   "ends with the method and the rate to expect. Each line that fails has its "
                   "remedy. The output holds no paths, so that it can go into a bug report.\n"
                   "The exit status is 1 if `fwprof record` would fail.",
    .min_operands = 1,
    .max_operands = 1,
    .options = {debugger_options, recording_options, firmware_options, options},
    .examples = examples,
    .run = run,
};
