/* A server lists a chip's cores as threads; one that knows the kernel lists its tasks instead. */
#include "base/text.h"
#include "link/gdb/state.h"

#include <string.h>

enum {
    MAX_THREADS = 256,
    MAX_ID = 39,
    MAX_NAME = 200,
};

static enum status attach_to_clusters(struct gdb_link *gdb, struct error *err)
{
    struct gdb_session *session = &gdb->session;
    for (gdb->process_count = 1; gdb->process_count < MAX_THREADS; gdb->process_count++) {
        session->asks_for_stop = true;
        enum status status = gdb_request(session, err, "vAttach;%x", gdb->process_count + 1);
        session->asks_for_stop = false;
        if (status != STATUS_OK)
            return status;
        if (*gdb_reply(session) != 'T')
            break;
    }
    /* Only then does a thread's ID say which process it is in. */
    return gdb->process_count > 1 ? gdb_request(session, err, "qSupported:multiprocess+")
                                  : STATUS_OK;
}

static enum status read_list(struct gdb_link *gdb, unsigned *count, struct error *err)
{
    for (*count = 0; *count < MAX_THREADS;) {
        enum status status = gdb_request(&gdb->session, err, "q%cThreadInfo", *count ? 's' : 'f');
        if (status != STATUS_OK)
            return status;
        const char *list = gdb_reply(&gdb->session);
        if (*list != 'm')
            break;
        for (; list && *count < MAX_THREADS; list = strchr(list + 1, ','), ++*count) {
            size_t size = strspn(list + 1, "0123456789abcdefABCDEFp.");
            buffer_append(&gdb->threads, list + 1, size < MAX_ID ? size : MAX_ID);
            buffer_u8(&gdb->threads, 0);
        }
    }
    return buffer_status(&gdb->threads, err);
}

/* Where OpenOCD's threads are the cores of an SMP group, each has the name of its target. */
static enum status openocd_lists_cores(struct gdb_link *gdb, bool *lists, struct error *err)
{
    char name[MAX_NAME + 1] = "";
    enum status status =
        gdb_request(&gdb->session, err, "qThreadExtraInfo,%s", buffer_text(&gdb->threads));
    size_t size = strlen(gdb_reply(&gdb->session)) / 2;
    if (status != STATUS_OK || !gdb_hex_decode(gdb_reply(&gdb->session), (uint8_t *)name,
                                               size < MAX_NAME ? size : MAX_NAME))
        return status;
    struct buffer names = {0};
    status = gdb_ask_monitor(
        gdb, "lmap fwprof_name [target names] {format {Name: %s,} $fwprof_name}", &names, err);
    char *comma = strchr(name, ',');
    if (comma)
        comma[1] = '\0';
    *lists = comma && strstr(buffer_text(&names), name);
    /* It halts them all for a new client, and resumes only those that it has seen to be halted. */
    if (status == STATUS_OK && *lists)
        status = gdb_ask_monitor(
            gdb, "foreach fwprof_name [target names] {catch {$fwprof_name arp_poll}}", &names, err);
    buffer_free(&names);
    return status;
}

/* Otherwise it has a port for each target. */
static enum status find_target_of_port(struct gdb_link *gdb, unsigned *target, struct error *err)
{
    struct buffer output = {0};
    enum status status =
        gdb_ask_monitor(gdb, "lsearch -exact [target names] [target current]", &output, err);
    buffer_truncate(&output, strcspn(buffer_text(&output), "\r\n"));
    uint64_t index;
    if (text_to_uint(buffer_text(&output), &index) && index < MAX_THREADS)
        *target = (unsigned)index;
    buffer_free(&output);
    return status;
}

enum status gdb_threads_list(struct gdb_link *gdb, struct error *err)
{
    struct link *link = &gdb->link;
    bool asked = link->settings.core_given;
    if (gdb->server == GDB_SERVER_OTHER && !asked)
        return STATUS_OK;
    unsigned count = 0;
    enum status status = gdb->server == GDB_SERVER_QEMU ? attach_to_clusters(gdb, err) : STATUS_OK;
    if (status == STATUS_OK)
        status = read_list(gdb, &count, err);
    bool are_cores = gdb->server != GDB_SERVER_OPENOCD;
    if (status == STATUS_OK && !are_cores && count > 1)
        status = openocd_lists_cores(gdb, &are_cores, err);
    unsigned only = 0;
    if (status == STATUS_OK && !are_cores)
        status = find_target_of_port(gdb, &only, err);
    if (status != STATUS_OK)
        return status;

    if (are_cores && link->settings.core < count) {
        link->core_count = count;
        return count > 1 ? gdb_threads_pick(link, link->settings.core, err) : STATUS_OK;
    }
    if (asked && link->settings.core != only)
        return error_set(err, "%s has no core %u; many servers have a port for each core instead",
                         link->name, link->settings.core);
    link->settings.core = only;
    return STATUS_OK;
}

enum status gdb_threads_pick(struct link *link, unsigned core, struct error *err)
{
    (void)err;
    struct gdb_link *gdb = (struct gdb_link *)link;
    if (link->core_count < 2)
        return STATUS_OK;
    const char *thread = buffer_text(&gdb->threads);
    for (unsigned i = 0; i < core; i++)
        thread += strlen(thread) + 1;
    gdb->thread_selected &= thread == gdb->thread;
    gdb->thread = thread;
    link->settings.core = core;
    return STATUS_OK;
}

enum status gdb_threads_select(struct gdb_link *gdb, struct error *err)
{
    if (!gdb->thread || gdb->thread_selected)
        return STATUS_OK;
    enum status status = gdb_request(&gdb->session, err, "Hg%s", gdb->thread);
    if (status == STATUS_OK && !gdb_answered(gdb, "OK"))
        return error_set(err, "%s cannot turn to core %u", gdb->link.name, gdb->link.settings.core);
    gdb->thread_selected = status == STATUS_OK;
    return status;
}
