#include "os/terminal.h"

#include "base/text.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 80,
    WIDEST = 1000,
};

struct terminal terminal_of(FILE *stream)
{
    const char *kind = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    const char *columns = getenv("COLUMNS");
    bool is_terminal = isatty(fileno(stream));

    struct terminal terminal = {
        .interactive = is_terminal && !(kind && strcmp(kind, "dumb") == 0),
        .unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0,
        .width = is_terminal ? USUAL_WIDTH : 0,
    };
    terminal.colour = terminal.interactive && !(no_colour && *no_colour);

    struct winsize size;
    uint64_t wanted;
    if (columns && text_to_uint(columns, &wanted) && wanted > 0 && wanted <= WIDEST)
        terminal.width = (size_t)wanted;
    else if (is_terminal && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
        terminal.width = size.ws_col;
    return terminal;
}

const char *terminal_colour(const struct terminal *terminal, enum colour colour)
{
    static const char *const sequences[] = {
        [COLOUR_PLAIN] = "\x1b[0m", [COLOUR_BOLD] = "\x1b[1m",   [COLOUR_DIM] = "\x1b[2m",
        [COLOUR_RED] = "\x1b[31m",  [COLOUR_GREEN] = "\x1b[32m", [COLOUR_YELLOW] = "\x1b[33m",
        [COLOUR_CYAN] = "\x1b[36m",
    };
    return terminal->colour ? sequences[colour] : "";
}
