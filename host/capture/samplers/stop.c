#include "capture/samplers/stop.h"

#include "base/text.h"
#include "image/image.h"

#include <inttypes.h>

const char *stop_doubt_of_halt(const struct sampling *sampling)
{
    return sampling->target->link->may_resume_at_close
               ? ", though some GDB servers resume it when their client leaves"
               : "";
}

enum status stop_tell_of_halt(struct sampling *sampling, const struct watch_report *report,
                              struct error *err)
{
    struct capture *capture = sampling->capture;
    struct short_text when = text_seconds(capture_elapsed(capture));
    sink_end(&capture->sink, report->state == CORE_EXITED      ? ENDING_EXITED
                             : report->state == CORE_LOCKED_UP ? ENDING_FAULT
                                                               : ENDING_HALTED);
    if (report->state == CORE_EXITED) {
        sink_notice(&capture->sink, "the firmware exited after %s", when.text);
        return STATUS_OK;
    }
    if (report->state == CORE_LOCKED_UP)
        return sink_warn(sampling->sink, err, "target-locked-up",
                         "the core locked up after %s, by a fault inside a fault handler; the "
                         "capture ended there, and the core was not resumed",
                         when.text);
    struct image_place place;
    enum status status = image_resolve(sampling->target->image, report->pc, &place, err);
    if (status != STATUS_OK)
        return status;
    return sink_warn(sampling->sink, err, "target-stopped",
                     "the core stopped at 0x%08" PRIx64 " (%s) after %s, at a breakpoint, on a "
                     "fault or for another debugger; the capture ended there, and the core is "
                     "left halted%s",
                     report->pc, place.depth ? place.levels[place.depth - 1].name : "unknown code",
                     when.text, stop_doubt_of_halt(sampling));
}

enum status stop_tell_of_fault(struct sampling *sampling, unsigned exception, struct error *err)
{
    struct capture *capture = sampling->capture;
    struct sink *sink = sampling->sink;
    char name[40];
    cpu_interrupt_name(image_info(sink->image)->cpu, exception, name, sizeof name);
    sink_end(&capture->sink, ENDING_FAULT);
    sink_notice(sink, "the core is in its %s handler", name);
    return sink_warn(sink, err, "target-fault",
                     "the core was in its %s handler after %s; the firmware has probably "
                     "crashed, so look at it in a debugger",
                     name, text_seconds(capture_elapsed(capture)).text);
}
