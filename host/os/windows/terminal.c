#include "os/terminal.h"

#include "os/system.h"

#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

/* Has the C library expand *.fwprof in the arguments, which Windows's shells leave to it. */
int _dowildcard = 1;

/* The console outlives us, so it is put back as it was. */
static HANDLE console;
static DWORD earlier_mode;
static UINT earlier_code_page;

static void restore_console(void)
{
    SetConsoleMode(console, earlier_mode);
    SetConsoleOutputCP(earlier_code_page);
}

/* It is the last handler to be asked, and so runs only if Ctrl-C is to end the program. */
static BOOL WINAPI restore_on_ctrl_c(DWORD kind)
{
    (void)kind;
    restore_console();
    return FALSE;
}

static bool is_console(uv_file file, DWORD *mode)
{
    return GetConsoleMode(uv_get_osfhandle(file), mode);
}

void terminal_prepare(void)
{
    _setmode(fileno(stdin), _O_BINARY);
    _setmode(fileno(stdout), _O_BINARY);
    _setmode(fileno(stderr), _O_BINARY);
    /* Windows's C library would hold back what goes to a pipe or a file. */
    setvbuf(stderr, NULL, _IONBF, 0);
    uv_file file = is_console(fileno(stdout), &earlier_mode) ? fileno(stdout) : fileno(stderr);
    if (!is_console(file, &earlier_mode))
        return;
    /* Or else the C library may hand the console a character's bytes one at a time. */
    if (file == fileno(stdout))
        setvbuf(stdout, NULL, _IONBF, 0);
    console = uv_get_osfhandle(file);
    earlier_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    SetConsoleMode(console,
                   earlier_mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    SetConsoleCtrlHandler(restore_on_ctrl_c, TRUE);
    atexit(restore_console);
}

const char *terminal_type(void)
{
    /* ncurses's own driver for the console, whatever TERM a shell has set. */
    return "#win32con";
}

size_t system_terminal_width(uv_file file)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(uv_get_osfhandle(file), &screen))
        return 0;
    return (size_t)screen.srWindow.Right - (size_t)screen.srWindow.Left + 1;
}

bool system_takes_escapes(uv_file terminal)
{
    DWORD mode;
    return is_console(terminal, &mode) && mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING;
}

bool system_shows_unicode(uv_file file)
{
    /* Whatever reads a pipe may take it for any code page. */
    DWORD mode;
    return is_console(file, &mode);
}
