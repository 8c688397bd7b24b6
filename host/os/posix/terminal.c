#include "os/terminal.h"

#include "os/system.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>

void terminal_prepare(void)
{
    /* Only for characters: numbers keep their point in every locale. */
    setlocale(LC_CTYPE, "");
}

const char *terminal_type(void)
{
    return NULL;
}

size_t system_terminal_width(uv_file file)
{
    /* libuv can tell only by taking the terminal over. */
    struct winsize size;
    return ioctl(file, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool system_takes_escapes(uv_file terminal)
{
    (void)terminal;
    return true;
}

bool system_shows_unicode(uv_file file)
{
    (void)file;
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}
