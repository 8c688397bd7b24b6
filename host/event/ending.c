#include "event/ending.h"

static const struct {
    const char *name;
    const char *words;
} endings[ENDING_LIMIT] = {
    [ENDING_FINISHED] = {"finished", "all the data had come"},
    [ENDING_EXITED] = {"exited", "the firmware exited"},
    [ENDING_DURATION] = {"duration", "the duration was reached"},
    [ENDING_SAMPLES] = {"samples", "the number of samples was reached"},
    [ENDING_UNTIL] = {"until", "the firmware reached the function of --until"},
    [ENDING_INTERRUPTED] = {"interrupted", "it was stopped by hand"},
    [ENDING_CUT_OFF] = {"cut-off", "its stream broke off with the profiler still running"},
    [ENDING_ERROR] = {"error", "an error cut it short"},
    [ENDING_UNFINISHED] = {"unfinished", "the file was never finished"},
    [ENDING_LINK_LOST] = {"link-lost", "the link was lost"},
    [ENDING_SILENT] = {"silent", "the samples stopped coming"},
    [ENDING_HALTED] = {"halted", "the core was halted"},
    [ENDING_FAULT] = {"fault", "the firmware faulted or hung"},
    [ENDING_FAILED_EXIT] = {"failed-exit", "the firmware exited with a failure"},
    [ENDING_TIMEOUT] = {"timeout", "the firmware did not exit in time"},
    [ENDING_REFLASHED] = {"reflashed", "the target got other firmware"},
};

const char *ending_name(enum ending ending)
{
    return endings[ending].name;
}

const char *ending_words(enum ending ending)
{
    return endings[ending].words ? endings[ending].words : "";
}
