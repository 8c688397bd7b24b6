#include "base/text.h"
#include "cli/capturing.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "cli/recording.h"
#include "image/image.h"
#include "os/clock.h"
#include "os/signals.h"
#include "profile/file/file.h"
#include "profile/file/spool.h"
#include "view/text/live.h"
#include "view/text/screen.h"

enum {
    PIPED_ROWS = 20,
    /* Around the rows: the state, the titles, the count of the rest, the message and the keys. */
    OTHER_LINES = 8,
    LONGEST_LOG_LINE = 200,
};

struct top {
    const struct arguments *arguments;
    struct live_view view;
    struct live_screen screen;
    bool interactive;
    bool paused;
    bool was_reset;
    bool keeps_times;
    struct spool spool;

    struct buffer picture;
    double pictured_at;
    double rated_at;
    uint64_t rated_total;
    struct error message;   /* The last thing that happened. */
    struct error notice;    /* The last one that only the screen has shown. */
    struct buffer log_line; /* Of the firmware's output, so far. */
};

static const struct option options[] = {
    {"by", OPTION_CHOICE, "WHAT", "What a row is at the start.", .choices = grouping_name},
    {"inline", OPTION_FLAG, NULL, "Charge inlined functions, and not those that hold their code."},
    {"interval", OPTION_AMOUNT, "SECONDS", "The time between pictures; the default is 0.5."},
    {"output", OPTION_PATH, "FILE", "Where the s key saves; the default is " DEFAULT_PROFILE ".",
     .letter = 'o'},
    {"no-times", OPTION_FLAG, NULL,
     "Keep only sums, and no temporary file that grows with the run."},
    {0},
};

static void save(struct top *top, struct profile *profile)
{
    const char *path = arguments_text(top->arguments, "output", DEFAULT_PROFILE);
    if (profile_is_empty(profile)) {
        error_write(&top->message, "There are no samples to save yet.");
        return;
    }
    struct input timed;
    struct error why_not;
    bool has_times = top->keeps_times && spool_read(&top->spool, &timed, &why_not) == STATUS_OK;
    /* The method's clock runs from the start; after a reset, the samples tell the time. */
    double seconds = profile->meta.seconds;
    if (top->was_reset)
        profile->meta.seconds = top->spool.latest - top->spool.origin;
    if (profile_save(profile, has_times ? &timed : NULL, path, &top->message) == STATUS_OK) {
        error_write(&top->message, "Saved %s samples in %s.", text_count(profile->total).text,
                    path);
        if (top->keeps_times && !has_times) {
            error_append(&top->message, " Their times are lost.");
            error_write(&top->notice, "%s has no times, for want of a temporary file: %s", path,
                        why_not.text);
        }
    }
    profile->meta.seconds = seconds;
    if (has_times)
        input_close(&timed);
}

static void say_order(struct top *top)
{
    if (top->view.by_total || top->view.by_whole)
        error_write(&top->message, "Sorted by %s, over the whole capture.",
                    top->view.by_total ? "total" : "self");
    else
        error_write(&top->message, "Sorted by the last %d seconds.", RECENT_SECONDS);
}

/* Whether the key calls for a new picture. */
static bool act_on_key(struct top *top, struct capture *capture, int key)
{
    struct summary_options *shown = &top->view.options;
    switch (key) {
    case 'q':
        capture->stop = true;
        return false;
    case 'p':
    case ' ':
        top->paused = !top->paused;
        return true;
    case 'r':
        capture_reset(capture);
        recent_free(&top->view.recent);
        spool_restart(&top->spool);
        top->was_reset = true;
        top->rated_total = 0;
        top->rated_at = clock_now();
        error_write(&top->message, "Reset.");
        return true;
    case 'g':
        shown->by = (enum grouping)((shown->by + 1) % GROUPING_COUNT);
        return true;
    case 'i':
        shown->inlined = !shown->inlined;
        error_write(&top->message, "Inlined functions are %s.",
                    shown->inlined ? "shown" : "folded");
        return true;
    case 't':
        top->view.by_total = !top->view.by_total;
        say_order(top);
        return true;
    case 'w':
        top->view.by_whole = !top->view.by_whole;
        top->view.by_total = false;
        say_order(top);
        return true;
    case 's':
        save(top, capture->profile);
        return false;
    default:
        return key == SCREEN_RESIZED;
    }
}

/* Over the last second or so; a stream comes in bursts. */
static void measure_rate(struct top *top, const struct profile *profile)
{
    double elapsed = clock_now() - top->rated_at;
    if (elapsed > 0 && (elapsed >= 1 || top->rated_total == 0))
        top->view.rate = (double)(profile->total - top->rated_total) / elapsed;
    if (elapsed < 1)
        return;
    top->rated_total = profile->total;
    top->rated_at += elapsed;
}

static enum status draw(struct top *top, struct error *err)
{
    const struct terminal *terminal = &top->screen.terminal;
    struct buffer bottom = {0};
    text_append_fitted(&bottom, top->message.text, terminal->width - 1);
    buffer_printf(&bottom, "\n%s%s%s%s%s\n", top->paused ? "PAUSED " : "",
                  terminal_colour(terminal, COLOUR_DIM),
                  top->paused ? "q quit  p resume" : "q quit  p pause",
                  "  r reset  g regroup  i inline  t total  w whole  s save",
                  terminal_colour(terminal, COLOUR_PLAIN));
    screen_draw(&top->screen, buffer_text(&top->picture), buffer_text(&bottom));
    enum status status = buffer_status(&bottom, err);
    buffer_free(&bottom);
    return status;
}

static enum status take_picture(struct top *top, const struct profile *profile, struct error *err)
{
    struct terminal terminal = top->interactive ? top->screen.terminal : terminal_of(stdout);
    size_t height = top->screen.height;
    size_t rows = height > OTHER_LINES ? height - OTHER_LINES : 1;
    top->pictured_at = clock_now();
    buffer_truncate(&top->picture, 0);
    enum status status = live_picture(&top->picture, profile, &top->view, &terminal,
                                      top->interactive ? rows : PIPED_ROWS, err);
    if (status != STATUS_OK || top->interactive)
        return status;
    buffer_u8(&top->picture, '\n');
    return console_result(&top->picture, err);
}

/* A pipe gets the whole capture too, however short it was. */
static enum status take_last_picture(struct top *top, struct capture *capture, struct error *err)
{
    top->view.rate = capture->profile->meta.rate;
    top->view.by_whole = true;
    enum status status = capture_finish(capture, err);
    return status == STATUS_OK ? take_picture(top, capture->profile, err) : status;
}

static enum status observe(void *context, struct capture *capture, struct error *err)
{
    struct top *top = context;
    if (top->rated_at == 0)
        top->rated_at = capture->began_at;
    /* Only now, so that what went wrong in connecting is printed in the ordinary way. */
    if (top->interactive && !top->screen.session && screen_open(&top->screen, err) != STATUS_OK)
        return STATUS_FAILED;

    double interval = arguments_real(top->arguments, "interval", 0.5);
    bool due = !top->paused && clock_now() - top->pictured_at >= interval;
    for (int key; top->interactive && (key = screen_key(&top->screen)) != SCREEN_NO_KEY;)
        due |= act_on_key(top, capture, key);
    measure_rate(top, capture->profile);

    enum status status = recent_note(&top->view.recent, capture->profile, clock_now(), err);
    if (status == STATUS_OK && due)
        status = take_picture(top, capture->profile, err);
    /* Whoever was reading the pipe has gone. */
    capture->stop |= ferror(stdout) != 0;
    return status == STATUS_OK && top->interactive ? draw(top, err) : status;
}

static void show_notice(void *context, const char *text)
{
    struct top *top = context;
    error_write(&top->message, "%s", text);
    if (top->screen.session)
        top->notice = top->message;
    else
        console_note("%s", text);
}

static void show_log(void *context, const uint8_t *data, size_t size)
{
    struct top *top = context;
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '\n' && top->log_line.size > 0) {
            error_write(&top->message, "Firmware: %s", buffer_text(&top->log_line));
            buffer_truncate(&top->log_line, 0);
        } else if (data[i] >= ' ' && top->log_line.size < LONGEST_LOG_LINE) {
            buffer_u8(&top->log_line, data[i]);
        }
    }
}

static enum status run(const struct arguments *arguments, int *exit_status, struct error *err)
{
    (void)exit_status;
    struct image *image;
    enum status status = capturing_open_image(arguments, &image, err);
    if (status != STATUS_OK)
        return status;

    struct top top = {.arguments = arguments, .interactive = terminal_of(stdout).interactive};
    top.view.options.by = (enum grouping)arguments_choice(arguments, "by", BY_FUNCTION);
    top.view.options.inlined = arguments_has(arguments, "inline");
    struct capture_settings settings = capturing_settings(arguments);
    settings.output = NULL;
    settings.observer = (struct capture_observer){{&top, show_notice, show_log}, observe};

    signals_catch_stop();
    struct capture capture;
    status = capture_open(&capture, image, &settings, err);
    top.keeps_times = top.interactive && !settings.without_times;
    if (top.keeps_times)
        capture.sink.consumers[capture.sink.consumer_count++] = spool_consumer(&top.spool);
    if (status == STATUS_OK)
        status = recording_run(&capture, arguments, err);
    screen_close(&top.screen);
    if (status == STATUS_OK && !top.interactive && !ferror(stdout) &&
        !profile_is_empty(capture.profile))
        status = take_last_picture(&top, &capture, err);

    if (top.notice.text[0])
        console_note("%s", top.notice.text);
    if (capture.begun)
        console_profile_warnings(capture.profile);
    recent_free(&top.view.recent);
    spool_free(&top.spool);
    buffer_free(&top.picture);
    buffer_free(&top.log_line);
    capture_close(&capture);
    image_close(image);
    return status;
}

const struct command command_top = {
    .name = "top",
    .summary = "watch where the time goes, live",
    .usage = "ELF LINK",
    .description =
        "Samples as `fwprof record` does, over any of its links, and shows the hottest rows as "
        "they come, with the rate, the losses and the idle share. Now is the share of the last 3 "
        "seconds; the other columns cover the whole capture.\n"
        "Keys: p pauses the picture, while sampling goes on; r forgets the samples so far; g "
        "regroups by function, line, file, address, task, context or core; i shows inlined "
        "functions; "
        "t sorts by total, and w by the whole capture; s saves a capture file; q "
        "quits. Into a pipe, it prints one picture "
        "after another.",
    .min_operands = 1,
    .max_operands = 1,
    .options = {options, debugger_options, recording_options, limit_options, firmware_options},
    .examples =
        (const struct example[]){
            {"Watch a board through OpenOCD.", "fwprof top app.elf --openocd :6666"},
            {"Watch the runtime's stream, by task.",
             "fwprof top app.elf --serial /dev/ttyACM0 --by task"},
            {0},
        },
    .run = run,
};
