/* A whole terminal, through ncurses. Between open and close, nothing else may write to it. */
#ifndef VIEW_TEXT_SCREEN_H
#define VIEW_TEXT_SCREEN_H

#include "base/error.h"
#include "os/terminal.h"

/* All zeros is a closed one. */
struct live_screen {
    void *session;
    struct terminal terminal; /* Its width follows the window. */
    size_t height;
};

enum {
    SCREEN_NO_KEY = -1,
    SCREEN_RESIZED = -2,
};

enum status screen_open(struct live_screen *screen, struct error *err);
/* Puts the terminal back as it was. */
void screen_close(struct live_screen *screen);
/* The next key, without waiting. */
int screen_key(struct live_screen *screen);
/* Shows safe text with terminal_colour's sequences: `top` from the first line, `bottom` on the
 * last. */
void screen_draw(struct live_screen *screen, const char *top, const char *bottom);

#endif
