/* Reaching a live target through the link that the command line names. */
#ifndef CLI_CONNECTING_H
#define CLI_CONNECTING_H

#include "cli/command.h"
#include "event/sink.h"
#include "target/target.h"

/* Each debugger's own options, and those that they share. */
extern const struct option debugger_options[];

/* Wrong usage unless exactly one link is named, and no other link's options are given. */
enum status connecting_choose_link(const struct arguments *arguments, bool takes_wires,
                                   const struct link_kind **kind, struct error *err);
/* Whether the link is given once for each of several cores. */
bool connecting_names_several(const struct arguments *arguments, const struct link_kind *kind);
/* Appends ": --gdb, --openocd or ...", with the debuggers, or with the wires too. */
void connecting_append_links(struct error *err, bool with_wires);
bool connecting_wants_all_cores(const struct arguments *arguments);
/* With no log. */
struct link_settings connecting_settings(const struct arguments *arguments,
                                         const struct image *image);
/* The same, but a core that a killed fwprof left halted counts as one that ran. */
enum status connecting_decide_leaving(const struct arguments *arguments, struct target *target,
                                      struct error *err);
/* Connects through a debugger. End with target_close, which is safe after a failure too. */
enum status connecting_open(const struct arguments *arguments, const struct link_kind *kind,
                            const struct link_settings *settings, struct image *image,
                            struct target *target, struct error *err);
/* Follows --leave, as connecting_open does. */
void connecting_set_leaving(const struct arguments *arguments, struct target *target);
/*
 * Fails unless the target runs its image. With --force, `doubt` gets the reason to warn instead;
 * otherwise it is left empty.
 */
enum status connecting_check_firmware(const struct arguments *arguments, struct target *target,
                                      struct error *doubt, struct error *err);
/* Tells of a set-up that is needlessly slow, or that has disturbed the target. */
enum status connecting_advise(const struct arguments *arguments, struct link *link,
                              struct sink *sink, struct error *err);

/* All of the above, speaking to the console. On success, end with target_close. */
enum status connecting_open_checked(const struct arguments *arguments, struct image *image,
                                    struct target *target, struct error *err);

#endif
