#include "link/openocd/tcl.h"

#include "base/vector.h"
#include "os/clock.h"

#include <ctype.h>
#include <string.h>

#define REPLY_TAG "fwprof "

enum {
    END_OF_MESSAGE = 0x1a,
    MAX_HEADER = 64,
    MAX_RESULT = 4 * 1024 * 1024,
    READ_SIZE = 64 * 1024,
};

/* They stay defined afterwards, because another fwprof may be using them. */
static const char *const procedures[] = {
    /*
     * Gives "fwprof FAILED WAS-RESET SIZE\nRESULT", because a bare result cannot be told from an
     * error, and may hold the byte that ends a message. `capture` holds polling off, and restores
     * it whatever happens. Some of OpenOCD's commands fail with a negative code.
     */
    "proc fwprof_reply {target script} {\n"
    "  set state {}\n"
    "  set log [capture {\n"
    "    if {$target ne {}} {targets [lindex [target names] $target]}\n"
    "    catch {set state [[target current] curstate]}\n"
    "    set failed [expr {[catch $script result] != 0}]\n"
    "    list\n"
    "  }]\n"
    "  if {$failed} {set result [string trim \"$result $log\"]}\n"
    "  set size [string bytelength $result]\n"
    "  return \"" REPLY_TAG "$failed [string equal $state reset] $size\\n$result\"\n"
    "}",

    /*
     * OpenOCD copies each result to its log and to the user's GDB, unless the code is `exit`. Where
     * that code ends the connection, the log is muted instead, until the reply has left.
     */
    "proc fwprof_exiting {target script} {return -code exit [fwprof_reply $target $script]}\n"
    "proc fwprof_unmute {} {\n"
    "  after cancel fwprof_unmute\n"
    "  if {[info exists ::fwprof_level]} {debug_level $::fwprof_level; unset ::fwprof_level}\n"
    "}\n"
    "proc fwprof_muted {target script} {\n"
    "  fwprof_unmute\n"
    "  set reply [fwprof_reply $target $script]\n"
    "  set ::fwprof_level [lindex [debug_level] end]\n"
    "  after 0 fwprof_unmute\n"
    "  debug_level -2\n"
    "  return $reply\n"
    "}",

    /* Only 0.12 polls before each command. Busy with ours, a later one might never get to it. */
    "proc fwprof_state {} {\n"
    "  catch {[target current] arp_poll}\n"
    "  [target current] curstate\n"
    "}",

    /* Gives their number, the current one's index, and for each whether it is a core in reach. */
    "proc fwprof_targets {} {\n"
    "  set names [target names]\n"
    "  if {$names eq {}} {return 0}\n"
    "  concat [llength $names] [lsearch -exact $names [target current]] [lmap name $names {\n"
    "    expr {[$name cget -type] ne {mem_ap} && [$name was_examined]}\n"
    "  }]\n"
    "}",

    /* Gives the number of steps made, and the words read. */
    "proc fwprof_transfer {steps} {\n"
    "  set words {}; set done 0; set last {}\n"
    "  foreach {kind address first second} $steps {\n"
    "    if {$kind eq {w}} {\n"
    "      write_memory $address 32 $first\n"
    "    } elseif {$kind eq {r}} {\n"
    "      set word [read_memory $address 32 $first]\n"
    "      lappend words {*}$word\n"
    "    } else {\n"
    "      if {$last ne [list r $address 1]} {set word [read_memory $address 32 1]}\n"
    "      if {($word & $first) != $second} break\n"
    "    }\n"
    "    set last [list $kind $address $first]\n"
    "    incr done\n"
    "  }\n"
    "  concat $done $words\n"
    "}",

    /*
     * While we hold the core across messages, polling is off, or OpenOCD would tell the user's GDB
     * of a stop. A timer undoes both if we die meanwhile.
     */
    "proc fwprof_lease {polls resume} {\n"
    "  poll off\n"
    "  set ::fwprof_rescue [list fwprof_rescue [target current] $polls $resume]\n"
    "  set ::fwprof_timer [after 3000 $::fwprof_rescue]\n"
    "}\n"
    "proc fwprof_renew {} {\n"
    "  if {![info exists ::fwprof_timer]} {error {the core was held too long, and was resumed}}\n"
    "  after cancel $::fwprof_timer\n"
    "  set ::fwprof_timer [after 3000 $::fwprof_rescue]\n"
    "}\n"
    "proc fwprof_release {polls} {\n"
    "  catch {after cancel $::fwprof_timer; unset ::fwprof_timer}\n"
    "  if {$polls} {poll on}\n"
    "}\n"
    "proc fwprof_rescue {target polls resume} {\n"
    "  set current [target current]\n"
    "  catch {targets $target; eval $resume}\n"
    "  targets $current\n"
    "  fwprof_release $polls\n"
    "}",

    /*
     * `profile` resumes a core that stops under it. A breakpoint at the PC makes it stop again
     * before it has run an instruction. Semihosting calls raise only the second event.
     */
    "proc fwprof_pin {} {\n"
    "  set ::fwprof_stopped 1\n"
    "  if {$::fwprof_pinned ne {}} return\n"
    "  set pc [lindex [get_reg pc] 1]\n"
    "  if {![catch {bp $pc 2 hw}] || ![catch {bp $pc 2}]} {set ::fwprof_pinned $pc}\n"
    "}\n"
    "proc fwprof_profile {path range} {\n"
    "  set target [target current]\n"
    "  set hooks {halted {catch fwprof_pin} resume-start {set ::fwprof_whole 0}}\n"
    "  lassign {1 0} ::fwprof_whole ::fwprof_stopped ::fwprof_pinned\n"
    "  foreach {event hook} $hooks {\n"
    "    set old($event) [$target cget -event $event]\n"
    "    $target configure -event $event \"$hook\\n$old($event)\"\n"
    "  }\n"
    "  set failed [catch {profile 0 $path {*}$range} message]\n"
    "  foreach {event hook} $hooks {$target configure -event $event $old($event)}\n"
    "  if {$::fwprof_stopped} {\n"
    "    set ::fwprof_whole 0\n"
    "    catch halt\n"
    "    if {$::fwprof_pinned ne {}} {catch {rbp $::fwprof_pinned}}\n"
    "  } elseif {$failed} {error $message}\n"
    "}",

    /*
     * Gives "SAMPLES GMON-FILE". Where the register reads 0, `profile` would halt the core instead.
     * Only the log tells how many samples a batch has; once that is known, the log is kept quiet.
     * A batch of 0 seconds is one block of reads, and so cannot fill a bin of 16 bits.
     */
    "proc fwprof_batch {count args} {\n"
    "  if {[[target current] curstate] ne {running}} {return 0}\n"
    "  if {[read_memory 0xe000101c 32 1] == 0} {return 0}\n"
    "  set path [file tempfile]\n"
    "  set level [lindex [debug_level] end]\n"
    "  debug_level [expr {$count ? 1 : 2}]\n"
    "  set log [capture {set failed [catch {\n"
    "    fwprof_profile $path $args\n"
    "    set file [open $path rb]; set data [$file read]; $file close\n"
    "  } message]}]\n"
    "  debug_level $level\n"
    "  file delete $path\n"
    "  if {$failed} {error $message}\n"
    "  regexp {([0-9]+) samples} $log -> count\n"
    "  return \"[expr {$count * $::fwprof_whole}] $data\"\n"
    "}",
};

static enum status checked(struct openocd_link *openocd, enum status status)
{
    if (status != STATUS_OK)
        openocd->link.broken = true;
    return status;
}

static enum status garbled(struct openocd_link *openocd, const char *text, struct error *err)
{
    return checked(openocd, error_set(err,
                                      "%s answered '%.60s'; check that this is the Tcl port (6666 "
                                      "by default) of OpenOCD 0.12 or later",
                                      openocd->link.name, text));
}

static enum status send_request(struct openocd_link *openocd, struct error *err)
{
    struct buffer *request = &openocd->request;
    buffer_u8(request, END_OF_MESSAGE);
    buffer_truncate(&openocd->input, 0);
    enum status status = buffer_status(request, err);
    if (status == STATUS_OK)
        status = byte_link_write(openocd->bytes, request->data, request->size, LINK_TIMEOUT, err);
    buffer_truncate(request, 0);
    return status;
}

static enum status receive_more(struct openocd_link *openocd, double deadline, struct error *err)
{
    struct buffer *input = &openocd->input;
    size_t size = input->size;
    uint8_t *room = buffer_extend(input, READ_SIZE);
    if (!room)
        return error_no_memory(err);
    size_t got = 0;
    double left = deadline - clock_now();
    enum status status = left > 0 ? byte_link_read(openocd->bytes, room, READ_SIZE, &got, left, err)
                                  : STATUS_TIMEOUT;
    buffer_truncate(input, size + got);
    if (status == STATUS_TIMEOUT)
        error_write(err,
                    "%s sent no answer within %.0f s; check that this is its Tcl port (6666 by "
                    "default), and that it still runs",
                    openocd->link.name, LINK_TIMEOUT);
    return status;
}

static bool take_number(const char **text, uint64_t *value)
{
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *value = strtoull(*text, &end, 0);
    *text = end;
    return true;
}

/*
 * The GDB port halts the core for its new client. So we end the packet that it took our script for,
 * and have it continue.
 */
static enum status leave_gdb_port(struct openocd_link *openocd, double deadline, struct error *err)
{
    static const char resume[] = "#xx$c#63";
    const struct buffer *input = &openocd->input;
    enum status status = byte_link_write(openocd->bytes, resume, strlen(resume), LINK_TIMEOUT, err);
    while (status == STATUS_OK && input->size < MAX_HEADER && !strstr(buffer_text(input), "#00+"))
        status = receive_more(openocd, deadline, err);
    return error_set(err,
                     "%s is a GDB port; use --gdb, or give OpenOCD's Tcl port (6666 by default)",
                     openocd->bytes->name);
}

struct header {
    uint64_t failed;
    uint64_t was_reset;
    uint64_t result_size;
    size_t size;
};

static enum status receive_header(struct openocd_link *openocd, double deadline,
                                  struct header *header, struct error *err)
{
    const struct buffer *input = &openocd->input;
    while (input->size < MAX_HEADER && strcspn(buffer_text(input), "\n\x1a") == input->size) {
        enum status status = receive_more(openocd, deadline, err);
        if (status != STATUS_OK)
            return status;
        if (input->data[0] == '+')
            return leave_gdb_port(openocd, deadline, err);
        if (input->data[0] == END_OF_MESSAGE && !openocd->mutes_log)
            return error_status(err, STATUS_END, "%s closed the connection", openocd->link.name);
    }
    const char *text = buffer_text(input);
    if (strncmp(text, REPLY_TAG, strlen(REPLY_TAG)) != 0)
        return garbled(openocd, text, err);
    const char *place = text + strlen(REPLY_TAG);
    if (!take_number(&place, &header->failed) || !take_number(&place, &header->was_reset) ||
        !take_number(&place, &header->result_size) || *place != '\n' ||
        header->result_size > MAX_RESULT)
        return garbled(openocd, text, err);
    header->size = (size_t)(place + 1 - text);
    return STATUS_OK;
}

static enum status receive_reply(struct openocd_link *openocd, struct header *header,
                                 struct error *err)
{
    struct buffer *input = &openocd->input;
    double deadline = clock_now() + LINK_TIMEOUT;
    enum status status = receive_header(openocd, deadline, header, err);
    size_t end = header->size + (size_t)header->result_size;
    while (status == STATUS_OK && input->size <= end)
        status = receive_more(openocd, deadline, err);
    if (status != STATUS_OK)
        return status;
    if (input->size != end + 1 || input->data[end] != END_OF_MESSAGE)
        return garbled(openocd, buffer_text(input), err);
    buffer_truncate(input, end);
    openocd->result = buffer_text(input) + header->size;
    openocd->result_size = (size_t)header->result_size;
    return STATUS_OK;
}

static enum status exchange(struct openocd_link *openocd, struct error *err)
{
    if (openocd->link.broken)
        return error_set(err, "the link to %s is broken", openocd->link.name);
    struct buffer *request = &openocd->request;
    buffer_string(request, openocd->mutes_log ? "fwprof_muted {" : "fwprof_exiting {");
    if (openocd->must_select)
        buffer_printf(request, "%u", openocd->link.settings.core);
    openocd->must_select = false;
    buffer_printf(request, "} {%s%s}", openocd->leased ? "fwprof_renew; " : "",
                  buffer_text(&openocd->script));
    struct header header = {0};
    enum status status = buffer_status(&openocd->script, err);
    if (status == STATUS_OK)
        status = send_request(openocd, err);
    if (status == STATUS_OK)
        status = receive_reply(openocd, &header, err);
    if (status != STATUS_OK) {
        openocd_server_explain(openocd->server, err);
        return checked(openocd, status);
    }
    openocd_server_drain(openocd->server);
    openocd->link.reset_seen |= header.was_reset != 0;
    if (header.failed)
        return error_set(err, "%s failed: %.*s", openocd->link.name,
                         (int)strcspn(openocd->result, "\r\n"), openocd->result);
    return STATUS_OK;
}

enum status openocd_run(struct openocd_link *openocd, struct error *err)
{
    enum status status = exchange(openocd, err);
    buffer_truncate(&openocd->script, 0);
    return status;
}

enum status openocd_call(struct openocd_link *openocd, struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&openocd->script, format, arguments);
    va_end(arguments);
    return openocd_run(openocd, err);
}

enum status openocd_prepare(struct openocd_link *openocd, struct error *err)
{
    /* To a GDB port, this comment is an empty packet, and the acknowledgement of its answer. */
    buffer_string(&openocd->request, "# $#00+\n");
    for (size_t i = 0; i < ARRAY_COUNT(procedures); i++)
        buffer_printf(&openocd->request, "%s\n", procedures[i]);
    return openocd_run(openocd, err);
}

void openocd_abandon_lease(struct openocd_link *openocd)
{
    static const char script[] = "if {[info exists ::fwprof_timer]} $::fwprof_rescue\x1a";
    struct error ignored;
    byte_link_write(openocd->bytes, script, strlen(script), LINK_TIMEOUT, &ignored);
}

enum status openocd_take_number(struct openocd_link *openocd, uint64_t *value, struct error *err)
{
    const char *start = openocd->result;
    if (!take_number(&openocd->result, value))
        return garbled(openocd, start, err);
    openocd->result_size -= (size_t)(openocd->result - start);
    return STATUS_OK;
}
