#include "cli/connecting.h"

#include "base/text.h"
#include "cli/console.h"
#include "event/identity.h"
#include "link/bytes/bytes.h"
#include "target/cortex_m/claim.h"
#include "target/identity.h"

#include <limits.h>
#include <string.h>

enum leaving {
    LEAVE_AS_FOUND,
    LEAVE_RUNNING,
    LEAVE_HALTED,
};

static const char *leaving_name(size_t index)
{
    static const char *const names[] = {"as-found", "running", "halted"};
    return index < ARRAY_COUNT(names) ? names[index] : NULL;
}

static const struct option *options_of_debugger(size_t index)
{
    const struct link_kind *kind = link_kind_at(index);
    return kind && kind->open_debugger ? kind->options : NULL;
}

const struct option debugger_options[] = {
    {"", .lists = options_of_debugger},
    {"core", OPTION_TEXT, "N|all",
     "Of several cores, the one to use, counted from 0. A capture can take all at once.",
     .most = UINT8_MAX},
    {"baud", OPTION_COUNT, "N", "The speed of a serial port, or of SWO. The default is 115200.",
     .most = INT_MAX},
    {"leave", OPTION_CHOICE, "STATE",
     "How to leave the core. Most GDB servers cannot tell that it was halted before.",
     .choices = leaving_name},
    {0},
};

static enum status check_own_options(const struct arguments *arguments,
                                     const struct link_kind *chosen, struct error *err)
{
    const struct link_kind *kind;
    for (size_t i = 0; (kind = link_kind_at(i)); i++) {
        for (const struct option *option = kind->options; kind != chosen && option->name;
             option++) {
            if (arguments_has(arguments, option->name))
                return error_usage(err, "--%s works only with --%s", option->name,
                                   kind->options->name);
        }
    }
    return STATUS_OK;
}

void connecting_append_links(struct error *err, bool with_wires)
{
    size_t count = 0;
    while (link_kind_at(count) && (with_wires || link_kind_at(count)->open_debugger))
        count++;
    for (size_t i = 0; i < count; i++)
        error_append(err, "%s --%s",
                     i == 0          ? ":"
                     : i + 1 < count ? ","
                                     : " or",
                     link_kind_at(i)->options->name);
}

bool connecting_wants_all_cores(const struct arguments *arguments)
{
    return strcmp(arguments_text(arguments, "core", ""), "all") == 0;
}

bool connecting_names_several(const struct arguments *arguments, const struct link_kind *kind)
{
    return !option_takes_list(kind->options) && arguments_nth(arguments, kind->options->name, 1);
}

static enum status check_cores(const struct arguments *arguments, const struct link_kind *kind,
                               bool takes_several, struct error *err)
{
    const char *core = arguments_text(arguments, "core", "0");
    uint64_t number;
    if (!connecting_wants_all_cores(arguments) && !text_to_uint(core, &number))
        return error_usage(err, "--core takes a whole number or all, not '%s'", core);
    if (!takes_several && connecting_names_several(arguments, kind))
        return error_usage(err, "--%s is given twice", kind->options->name);
    return STATUS_OK;
}

enum status connecting_choose_link(const struct arguments *arguments, bool takes_wires,
                                   const struct link_kind **kind, struct error *err)
{
    size_t given = 0;
    for (size_t i = 0; link_kind_at(i); i++) {
        if (arguments_has(arguments, link_kind_at(i)->options->name)) {
            *kind = link_kind_at(i);
            given++;
        }
    }
    if (given == 1) {
        enum status status = check_cores(arguments, *kind, takes_wires, err);
        return status == STATUS_OK ? check_own_options(arguments, *kind, err) : status;
    }
    error_write(err, "name %s link to the target", given ? "only one" : "a");
    connecting_append_links(err, takes_wires);
    return STATUS_USAGE;
}

struct link_settings connecting_settings(const struct arguments *arguments,
                                         const struct image *image)
{
    return (struct link_settings){
        .cpu = image_info(image)->cpu,
        .big_endian = image_info(image)->big_endian,
        .core = (unsigned)arguments_integer(arguments, "core", 0),
        .core_given = arguments_has(arguments, "core") && !connecting_wants_all_cores(arguments),
        .baud = (unsigned)arguments_integer(arguments, "baud", BYTE_LINK_DEFAULT_BAUD),
    };
}

enum status connecting_check_firmware(const struct arguments *arguments, struct target *target,
                                      struct error *doubt, struct error *err)
{
    enum identity_verdict verdict;
    enum status status = identity_check(target, &verdict, err);
    if (status != STATUS_OK || verdict == IDENTITY_SAME)
        return status;
    status = identity_excuse(IDENTITY_OF_TARGET, arguments_has(arguments, "force"), err);
    if (status == STATUS_OK)
        *doubt = *err;
    return status;
}

void connecting_set_leaving(const struct arguments *arguments, struct target *target)
{
    size_t leaving = arguments_choice(arguments, "leave", LEAVE_AS_FOUND);
    if (leaving != LEAVE_AS_FOUND)
        target->leave_stopped = leaving == LEAVE_HALTED;
}

enum status connecting_decide_leaving(const struct arguments *arguments, struct target *target,
                                      struct error *err)
{
    bool was_halted;
    enum status status = claim_adopt(target, &was_halted, err);
    if (was_halted)
        console_note("core %u was left halted by an fwprof that was killed", target->link_core);
    connecting_set_leaving(arguments, target);
    return status;
}

enum status connecting_open(const struct arguments *arguments, const struct link_kind *kind,
                            const struct link_settings *settings, struct image *image,
                            struct target *target, struct error *err)
{
    struct link *link;
    enum status status = kind->open_debugger(arguments, settings, &link, err);
    if (status == STATUS_OK)
        status = target_open(target, link, image, err);
    return status == STATUS_OK ? connecting_decide_leaving(arguments, target, err) : status;
}

enum status connecting_advise(const struct arguments *arguments, struct link *link,
                              struct sink *sink, struct error *err)
{
    struct link_setup setup = {0};
    enum status status =
        link->operations->describe ? link->operations->describe(link, &setup, err) : STATUS_OK;
    if (status == STATUS_OK && setup.slowness && !arguments_has(arguments, "rate"))
        sink_notice(sink, "hint: %s", setup.slowness);
    return status == STATUS_OK && setup.side_effect
               ? sink_warn(sink, err, "disturbed-by-server", "%s", setup.side_effect)
               : status;
}

static void log_to_console(void *context, const uint8_t *data, size_t size)
{
    (void)context;
    for (size_t start = 0, end = 0; start < size; start = ++end) {
        while (end < size && data[end] != '\n' && data[end] != '\r')
            end++;
        if (end > start)
            console_note("%.*s", (int)(end - start), (const char *)data + start);
    }
}

enum status connecting_open_checked(const struct arguments *arguments, struct image *image,
                                    struct target *target, struct error *err)
{
    *target = (struct target){0};
    const struct link_kind *kind = NULL;
    enum status status = connecting_choose_link(arguments, false, &kind, err);
    if (status != STATUS_OK)
        return status;
    if (connecting_wants_all_cores(arguments))
        return error_usage(err, "tables are one core's; name it with --core N");
    struct link_settings settings = connecting_settings(arguments, image);
    settings.log = log_to_console;
    struct error doubt = {""};
    status = connecting_open(arguments, kind, &settings, image, target, err);
    if (status == STATUS_OK)
        status = connecting_check_firmware(arguments, target, &doubt, err);
    if (doubt.text[0])
        console_warning("%s", doubt.text);
    return status == STATUS_OK ? status : target_close(target, status, err);
}
