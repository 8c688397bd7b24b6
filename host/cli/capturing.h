/* What the commands that make a capture file have in common. */
#ifndef CLI_CAPTURING_H
#define CLI_CAPTURING_H

#include "capture/capture.h"
#include "cli/command.h"

extern const struct option output_options[];   /* -o */
extern const struct option firmware_options[]; /* --extra-elf, --force */
extern const struct option limit_options[];    /* --duration on the host's clock, --samples */
/* --core-elf, for an option's `lists`. */
const struct option *capturing_core_options(size_t index);

/* Opens an ELF, and each --extra-elf. */
enum status capturing_open_elf(const struct arguments *arguments, const char *path,
                               struct image **image, struct error *err);
/* The same for the ELF that the first operand names. */
enum status capturing_open_image(const struct arguments *arguments, struct image **image,
                                 struct error *err);
/* Opens each --core-elf, and gives it to its core. */
enum status capturing_add_core_elfs(struct capture *capture, const struct arguments *arguments,
                                    struct error *err);
/* The settings that the three option lists give, with no observer. */
struct capture_settings capturing_settings(const struct arguments *arguments);

/* Fills `capture->profile`, as capture/capture.h describes. */
typedef enum status capturing_method(struct capture *capture, const struct arguments *arguments,
                                     struct error *err);

/*
 * Opens the ELF and the output, catches Ctrl-C, and runs the method under a progress line. Then it
 * finishes the file, even if the method failed, and prints the warnings and what was written. The
 * method may change `capture->settings.duration` before it begins, and may call capture_finish
 * itself where it has more to do once the file is safe.
 */
enum status capturing_run(const struct arguments *arguments, capturing_method *method,
                          struct error *err);

/*
 * Opens the ELF of a capture that has been read, or the one of --elf, which must be the same build.
 * `alternative` ends the remedy in a message. Close the image after a failure too.
 */
enum status capturing_reopen_elf(const struct arguments *arguments, const struct profile *profile,
                                 const char *alternative, struct image **image, struct error *err);

#endif
