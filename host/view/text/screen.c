#include "view/text/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum {
    DEFAULT_COLOUR = -1
};

static void read_size(struct live_screen *screen)
{
    screen->terminal.width = (size_t)getmaxx(stdscr);
    screen->height = (size_t)getmaxy(stdscr);
}

enum status screen_open(struct live_screen *screen, struct error *err)
{
    *screen = (struct live_screen){.terminal = terminal_of(stdout)};
    screen->session = newterm(terminal_type(), stdout, stdin);
    if (!screen->session)
        return error_set(err,
                         "cannot drive a terminal of type '%s'; set TERM, to xterm for example",
                         getenv("TERM") ? getenv("TERM") : "");
    cbreak();
    noecho();
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    curs_set(0);
    if (screen->terminal.colour && has_colors() && start_color() == OK &&
        use_default_colors() == OK) {
        init_pair(COLOUR_RED, COLOR_RED, DEFAULT_COLOUR);
        init_pair(COLOUR_GREEN, COLOR_GREEN, DEFAULT_COLOUR);
        init_pair(COLOUR_YELLOW, COLOR_YELLOW, DEFAULT_COLOUR);
        init_pair(COLOUR_CYAN, COLOR_CYAN, DEFAULT_COLOUR);
    }
    read_size(screen);
    return STATUS_OK;
}

void screen_close(struct live_screen *screen)
{
    if (screen->session) {
        endwin();
        delscreen(screen->session);
    }
    screen->session = NULL;
}

int screen_key(struct live_screen *screen)
{
    int key = getch();
    read_size(screen);
    return key == ERR ? SCREEN_NO_KEY : key == KEY_RESIZE ? SCREEN_RESIZED : key;
}

/* Acts on the escape sequence at `text`, and gives its length. */
static size_t select_colour(const struct terminal *terminal, const char *text)
{
    for (enum colour colour = COLOUR_PLAIN; terminal->colour && colour <= COLOUR_CYAN; colour++) {
        const char *sequence = terminal_colour(terminal, colour);
        if (strncmp(text, sequence, strlen(sequence)) != 0)
            continue;
        attr_t attributes = colour == COLOUR_BOLD  ? A_BOLD
                            : colour == COLOUR_DIM ? A_DIM
                                                   : A_NORMAL;
        attr_set(attributes, (short)(colour > COLOUR_DIM ? colour : 0), NULL);
        return strlen(sequence);
    }
    return 1;
}

/* Gives its length. Not through the locale, which on Windows is not UTF-8. */
static size_t draw_character(const char *text)
{
    int32_t character;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, -1, &character);
    bool fits = size > 0 && (uint32_t)character <= WCHAR_MAX;
    addnwstr(&(wchar_t){fits ? (wchar_t)character : L'?'}, 1);
    return size > 0 ? (size_t)size : 1;
}

/* Gives the start of the next line. What runs over is erased when that line is drawn. */
static const char *draw_line(const struct live_screen *screen, size_t row, const char *text)
{
    move((int)row, 0);
    clrtobot();
    while (*text && *text != '\n') {
        text += *text == '\x1b' ? select_colour(&screen->terminal, text) : draw_character(text);
    }
    return *text ? text + 1 : text;
}

void screen_draw(struct live_screen *screen, const char *top, const char *bottom)
{
    size_t bottom_lines = 0;
    for (const char *next = bottom; *next; next++)
        bottom_lines += *next == '\n';
    for (size_t row = 0; row < screen->height; row++) {
        if (row + bottom_lines < screen->height)
            top = draw_line(screen, row, top);
        else
            bottom = draw_line(screen, row, bottom);
    }
    refresh();
}
