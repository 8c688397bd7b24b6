/* The progress line of a capture, and the notices and firmware output that share its terminal. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "capture/capture.h"
#include "os/terminal.h"

struct progress {
    struct terminal terminal;
    FILE *log;
    bool log_is_terminal;
    bool shown;
    bool log_mid_line; /* The firmware's last line is unfinished, so the line would overwrite it. */
};

/* The firmware's output goes to standard output, unless the capture itself does. */
struct capture_observer progress_start(struct progress *progress, bool capture_on_stdout);
/* Leaves the cursor at the start of an empty line. */
void progress_end(struct progress *progress);

#endif
