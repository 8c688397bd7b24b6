#include "os/terminal.h"

#include "base/text.h"
#include "os/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    USUAL_WIDTH = 80,
    WIDEST = 1000,
};

struct terminal terminal_of(FILE *stream)
{
    const char *kind = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    const char *columns = getenv("COLUMNS");
    bool is_terminal = uv_guess_handle(fileno(stream)) == UV_TTY;

    struct terminal terminal = {
        .interactive = is_terminal && system_takes_escapes(fileno(stream)) &&
                       !(kind && strcmp(kind, "dumb") == 0),
        .unicode = system_shows_unicode(fileno(stream)),
        .width = is_terminal ? USUAL_WIDTH : 0,
    };
    terminal.colour = terminal.interactive && !(no_colour && *no_colour);

    size_t width = is_terminal ? system_terminal_width(fileno(stream)) : 0;
    uint64_t wanted;
    if (columns && text_to_uint(columns, &wanted) && wanted > 0 && wanted <= WIDEST)
        terminal.width = (size_t)wanted;
    else if (width > 0)
        terminal.width = width;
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
