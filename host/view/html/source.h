/* The files, and the heat and text of their lines, in the HTML view's JSON. */
#ifndef VIEW_HTML_SOURCE_H
#define VIEW_HTML_SOURCE_H

#include "base/buffer.h"
#include "view/html/heat.h"
#include "view/source.h"

/* The files that the page refers to by number. All zeros is an empty set. */
struct html_files {
    struct strings paths;
};

void html_files_free(struct html_files *files);
/* The member "file": the path's number, or -1 for a null one. */
void html_file_member(struct buffer *out, struct html_files *files, const char *path);
/* The members "heat", "hasSource" and "files", after which no file can be added. */
enum status html_source(struct buffer *out, const struct profile *profile, const struct heat *heat,
                        struct html_files *files, struct sources *sources, struct error *err);

#endif
