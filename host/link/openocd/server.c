#include "link/openocd/server.h"

#include "link/bytes/tcp.h"
#include "link/openocd/openocd.h"
#include "link/openocd/setup.h"
#include "link/openocd/tcl.h"
#include "os/clock.h"
#include "os/process.h"
#include "os/signals.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define START_TIME 30.0
#define STOP_TIME 2.0
#define POLL_TIME 0.1
#define INIT_LINE "fwprof: connecting"
#define DIRECT_LINE "fwprof: direct driver"
#define TEXT_OF(number) #number
#define NUMBER_TEXT(macro) TEXT_OF(macro)

enum {
    MAX_LINE = 240,
    KEPT_LINES = 6,
    MAX_READS = 16,
};

struct openocd_server {
    struct process process;
    struct link_settings settings; /* For its log. */
    char address[32]; /* Empty until it listens, which it does once all the files have run. */
    bool went_direct;
    bool tried_probe;

    char line[MAX_LINE];
    size_t line_size;
    char complaints[KEPT_LINES][MAX_LINE]; /* A ring. */
    size_t complaint_count;
};

/* Runs before the user's files, any of which may call `init`, or name ports of its own. */
static const char prelude[] =
    "rename init fwprof_init\n"
    "proc init {} {\n"
    "  proc init {} {}\n"
    "  bindto 127.0.0.1\n"
    "  foreach {service port} {tcl 0 gdb disabled telnet disabled} {\n"
    "    if {[catch {$service port $port}]} {${service}_port $port}\n"
    "  }\n"
    "  echo {" INIT_LINE "}\n"
    "  fwprof_init\n"
    "}\n"
    /* The files of chips set a clock for a core just out of reset. Any other means what it says. */
    "rename {adapter speed} fwprof_speed\n"
    "proc {adapter speed} {args} {\n"
    "  if {$args ne {}} {\n"
    "    set ::fwprof_clock_chosen [expr {![string match */scripts/target/* $::fwprof_file]}]\n"
    "  }\n"
    "  fwprof_speed {*}$args\n"
    "}\n"
    "lassign 0 ::fwprof_clock_chosen ::fwprof_file\n"
    "rename source fwprof_source\n"
    "proc source {path} {\n"
    "  set outer $::fwprof_file\n"
    "  set ::fwprof_file [string map {\\\\ /} $path]\n"
    "  uplevel 1 [list fwprof_source $path]\n"
    "  set ::fwprof_file $outer\n"
    "  return\n"
    "}";

/* Where the stock file of the ST-Link takes the high-level driver, its sibling is read instead. */
static const char direct_driver[] =
    "rename find fwprof_find\n"
    "proc find {name} {\n"
    "  set path [fwprof_find $name]\n"
    "  if {$name ne {interface/stlink.cfg}} {return $path}\n"
    "  set file [open $path]; set text [$file read]; $file close\n"
    "  if {![string match {*\nadapter driver hla*} $text]} {return $path}\n"
    "  echo {" DIRECT_LINE "}\n"
    "  rename {transport select} fwprof_transport\n"
    "  proc {transport select} {args} {fwprof_transport {*}[string map {hla_ dapdirect_} $args]}\n"
    "  fwprof_find interface/stlink-dap.cfg\n"
    "}";

/* SWD has no need of a clock below the core's, but a long cable may; so the new one is tried. */
static const char epilogue[] =
    "init\n"
    "proc fwprof_cpuid {} {lmap turn [range 16] {read_memory 0xe000ed00 32 1}}\n"
    "proc fwprof_quicken {khz} {\n"
    "  regexp {[0-9]+} [adapter speed] before\n"
    "  if {$::fwprof_clock_chosen || $before >= $khz} return\n"
    "  if {![string match *swd [transport select]]} return\n"
    "  set cpuid [fwprof_cpuid]\n"
    "  if {[catch {adapter speed $khz; fwprof_cpuid} found] || $found ne $cpuid} {\n"
    "    adapter speed $before\n"
    "  }\n"
    "}\n"
    "catch {fwprof_quicken " NUMBER_TEXT(OPENOCD_SENSIBLE_KHZ) "}\n"
                                                               "log_output default\n"
                                                               "debug_level 2";

static bool is_complaint(const char *line)
{
    static const char *const idle[] = {"Open On-Chip", "Licensed under", "For bug reports",
                                       "\thttp",       "Info :",         "DEPRECATED",
                                       "in procedure", "at file"};
    for (size_t i = 0; i < ARRAY_COUNT(idle); i++) {
        if (strncmp(line, idle[i], strlen(idle[i])) == 0)
            return false;
    }
    return strchr(line, ' ') != NULL;
}

static void take_line(struct openocd_server *server, const char *line)
{
    const char *port = strstr(line, "Listening on port ");
    if (port && strstr(line, "for tcl connections"))
        snprintf(server->address, sizeof server->address, "127.0.0.1:%lu",
                 strtoul(port + strcspn(port, "0123456789"), NULL, 10));
    else if (strcmp(line, INIT_LINE) == 0)
        server->tried_probe = true;
    else if (strcmp(line, DIRECT_LINE) == 0)
        server->went_direct = true;
    else if (is_complaint(line) &&
             strcmp(line, server->complaints[(server->complaint_count - 1) % KEPT_LINES]) != 0)
        strcpy(server->complaints[server->complaint_count++ % KEPT_LINES], line);
}

static void take_log(struct openocd_server *server, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '\n') {
            server->line[server->line_size] = '\0';
            server->line_size = 0;
            take_line(server, server->line);
        } else if (data[i] != '\r' && server->line_size < MAX_LINE - 1) {
            server->line[server->line_size++] = (char)data[i];
        }
    }
}

static void drain_pipe(struct openocd_server *server, size_t index)
{
    struct channel *pipe = &server->process.pipes[index];
    for (size_t reads = 0; pipe->open && reads < MAX_READS; reads++) {
        uint8_t data[4096];
        size_t got = 0;
        struct error ignored;
        enum status status = channel_read(pipe, data, sizeof data, &got, 0, &ignored);
        if (status == STATUS_TIMEOUT)
            return;
        if (status != STATUS_OK)
            channel_close(pipe);
        else if (index == PROCESS_ERRORS)
            take_log(server, data, got);
        else if (server->address[0] && server->settings.log)
            server->settings.log(server->settings.log_context, data, got);
    }
}

void openocd_server_drain(struct openocd_server *server)
{
    if (!server)
        return;
    drain_pipe(server, PROCESS_ERRORS);
    drain_pipe(server, PROCESS_OUTPUT);
}

void openocd_server_explain(struct openocd_server *server, struct error *err)
{
    openocd_server_drain(server);
    size_t count = server ? server->complaint_count : 0;
    size_t first = count > KEPT_LINES ? count - KEPT_LINES : 0;
    for (size_t i = first; i < count; i++)
        error_append(err, "%s\"%s\"", i == first ? "; OpenOCD said: " : ", ",
                     server->complaints[i % KEPT_LINES]);
}

/* Killed outright, it could leave the probe in the middle of a transfer. */
static void shut_down(struct openocd_server *server)
{
    static const char command[] = "shutdown\x1a";
    struct byte_link *bytes = NULL;
    struct error ignored;
    if (!server->address[0] || tcp_open(server->address, &bytes, &ignored) != STATUS_OK ||
        byte_link_write(bytes, command, strlen(command), STOP_TIME, &ignored) != STATUS_OK)
        process_ask_to_stop(&server->process);
    process_wait(&server->process, STOP_TIME);
    byte_link_close(bytes);
}

void openocd_server_close(struct openocd_server *server)
{
    if (!server)
        return;
    if (!process_wait(&server->process, 0))
        shut_down(server);
    openocd_server_drain(server);
    process_close(&server->process);
    free(server);
}

/* As one word, in which nothing is special. */
static void append_word(struct buffer *script, const char *text)
{
    buffer_u8(script, '"');
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0x80 || isalnum(*at) || strchr("/._-", *at))
            buffer_u8(script, *at);
        else
            buffer_printf(script, "\\%03o", *at);
    }
    buffer_u8(script, '"');
}

static enum status launch(struct openocd_server *server, const struct arguments *arguments,
                          bool direct, struct error *err)
{
    const char *program = arguments_text(arguments, "openocd-program", "openocd");
    struct buffer files = {0};
    bool is_found = process_find(program, &files);
    buffer_free(&files);
    if (!is_found)
        return error_set(err,
                         "cannot find the program %s; install OpenOCD, or name it with "
                         "--openocd-program",
                         program);
    const char *file;
    for (size_t i = 0; (file = arguments_nth(arguments, "openocd-config", i)); i++) {
        buffer_string(&files, "script ");
        append_word(&files, file);
        buffer_u8(&files, '\n');
    }
    const char *words[] = {program,
                           "-c",
                           prelude,
                           "-c",
                           direct ? direct_driver : "list",
                           "-c",
                           buffer_text(&files),
                           "-c",
                           epilogue,
                           NULL};
    struct process_settings settings = {.words = words, .pipe_count = 2};
    enum status status = buffer_status(&files, err);
    if (status == STATUS_OK)
        status = process_start(&server->process, &settings, err);
    buffer_free(&files);
    return status;
}

static enum status await_start(struct openocd_server *server, struct error *err)
{
    struct channel *pipes[] = {&server->process.pipes[PROCESS_OUTPUT],
                               &server->process.pipes[PROCESS_ERRORS]};
    double deadline = clock_now() + START_TIME;
    while (!server->address[0] && pipes[PROCESS_ERRORS]->open && clock_now() < deadline) {
        if (signals_stop_requested())
            return error_status(err, STATUS_END, "stopped while OpenOCD was starting");
        channel_wait_any(pipes, ARRAY_COUNT(pipes), POLL_TIME);
        openocd_server_drain(server);
    }
    if (server->address[0])
        return STATUS_OK;
    bool late = clock_now() >= deadline;
    if (late)
        error_write(err, "OpenOCD was not ready within %.0f s", START_TIME);
    else if (server->tried_probe)
        error_write(err, "OpenOCD did not start; check the probe, the target's power, and that no "
                         "other debugger uses them");
    else
        error_write(err, "OpenOCD did not accept the files of --openocd-config");
    openocd_server_explain(server, err);
    return late ? STATUS_TIMEOUT : STATUS_FAILED;
}

/* Close `*server` after a failure too. */
static enum status start(const struct arguments *arguments, const struct link_settings *settings,
                         bool direct, struct openocd_server **server, struct error *err)
{
    *server = calloc(1, sizeof **server);
    if (!*server)
        return error_no_memory(err);
    (*server)->settings = *settings;
    enum status status = launch(*server, arguments, direct, err);
    return status == STATUS_OK ? await_start(*server, err) : status;
}

static enum status open_link(const struct arguments *arguments,
                             const struct link_settings *settings, struct link **link,
                             struct error *err)
{
    struct openocd_server *server;
    enum status status = start(arguments, settings, true, &server, err);
    /* An ST-Link whose firmware is from before 2015 has only the high-level commands. */
    if (status == STATUS_FAILED && server && server->went_direct) {
        openocd_server_close(server);
        status = start(arguments, settings, false, &server, err);
    }
    if (status == STATUS_OK &&
        (status = openocd_open(server->address, settings, link, err)) != STATUS_OK)
        openocd_server_explain(server, err);
    if (status != STATUS_OK) {
        openocd_server_close(server);
        return status;
    }
    ((struct openocd_link *)*link)->server = server;
    (*link)->server_is_ours = true;
    strcpy((*link)->name, "OpenOCD");
    return STATUS_OK;
}

static const struct option options[] = {
    {"openocd-config", OPTION_PATH, "FILE...",
     "Start OpenOCD with these files, such as board/st_nucleo_f4.cfg, and stop it afterwards.",
     .repeats = true},
    {"openocd-program", OPTION_PATH, "PROGRAM",
     "With --openocd-config, the OpenOCD to start, such as a vendor's. The default is openocd."},
    {0},
};

const struct link_kind link_openocd_config = {.options = options, .open_debugger = open_link};
