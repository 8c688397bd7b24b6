#include "cli/progress.h"

#include "base/text.h"
#include "cli/console.h"

static const char erase_line[] = "\r\x1b[K";

static void hide(struct progress *progress)
{
    if (progress->shown)
        fputs(erase_line, stderr);
    progress->shown = false;
}

void progress_end(struct progress *progress)
{
    hide(progress);
    if (progress->log_mid_line)
        fputc('\n', stderr);
    progress->log_mid_line = false;
}

static enum status show_progress(void *context, struct capture *capture, struct error *err)
{
    struct progress *progress = context;
    const struct profile *profile = capture->profile;
    (void)err;
    if (!progress->terminal.interactive || progress->log_mid_line)
        return STATUS_OK;

    struct error line;
    error_write(&line, "%s: %s %s, %.1f s", profile->meta.method, text_count(profile->total).text,
                profile_unit_name(profile->meta.unit), capture_elapsed(capture));
    if (capture->settings.duration > 0)
        error_append(&line, " of %g", capture->settings.duration);
    if (profile->meta.dropped_samples)
        error_append(&line, ", %s dropped", text_count(profile->meta.dropped_samples).text);
    if (profile->meta.gaps)
        error_append(&line, ", %s gaps", text_count(profile->meta.gaps).text);
    error_append(&line, "; Ctrl-C ends it");
    fprintf(stderr, "%s%.*s", erase_line, (int)progress->terminal.width - 1, line.text);
    progress->shown = true;
    return STATUS_OK;
}

static void show_notice(void *context, const char *text)
{
    progress_end(context);
    console_note("%s", text);
}

static void show_log(void *context, const uint8_t *data, size_t size)
{
    struct progress *progress = context;
    if (progress->log_is_terminal) {
        hide(progress);
        progress->log_mid_line = data[size - 1] != '\n';
    }
    fwrite(data, 1, size, progress->log);
    fflush(progress->log);
}

struct capture_observer progress_start(struct progress *progress, bool capture_on_stdout)
{
    FILE *log = capture_on_stdout ? stderr : stdout;
    *progress = (struct progress){.terminal = terminal_of(stderr), .log = log};
    progress->log_is_terminal = progress->terminal.interactive && terminal_of(log).interactive;
    return (struct capture_observer){{progress, show_notice, show_log}, show_progress};
}
