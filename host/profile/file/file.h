/* Profiles on disk: append-only, and readable after a crash. See docs/internals/capture-file.md. */
#ifndef PROFILE_FILE_FILE_H
#define PROFILE_FILE_FILE_H

#include "os/file.h"
#include "profile/profile.h"

/* Appends what one growing profile has gained since the last flush, and compacts a long file. */
struct profile_writer;

/* Fails now if the path cannot be written. An earlier file stays until the first flush. */
enum status profile_writer_open(const char *path, struct profile_writer **writer,
                                struct error *err);
/*
 * The first flush gives the file its name, and an earlier one NAME.old. The `last` marks the file
 * as complete, and waits for the disk. After a failure, every later flush fails in the same way.
 */
enum status profile_writer_flush(struct profile_writer *writer, const struct profile *profile,
                                 bool last, struct error *err);
/* Stores each timed sample and trace event as it comes. A file that has any is never compacted. */
struct event_consumer profile_writer_consumer(struct profile_writer *writer);
/* Whether a flush has given the file its name. */
bool profile_writer_published(const struct profile_writer *writer);
/* Where it is, which output_publish may have changed. Null for a pipe or a device. */
const char *profile_writer_file(const struct profile_writer *writer);
void profile_writer_close(struct profile_writer *writer);

/* All three steps at once. `timed` is whole records of its samples and events, or null. */
enum status profile_save(const struct profile *profile, struct input *timed, const char *path,
                         struct error *err);

/*
 * Reads every whole record. What was cut off or damaged becomes a warning in the profile. One that
 * has times takes the input over, to replay them, and so its name must outlive the profile.
 */
enum status profile_read(struct input *input, struct profile **profile, struct error *err);
enum status profile_load(const char *path, struct profile **profile, struct error *err);

#endif
