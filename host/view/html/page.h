/* The page in view/html/web/, with its scripts and styles. The build makes these from those files.
 */
#ifndef VIEW_HTML_PAGE_H
#define VIEW_HTML_PAGE_H

/* Two UTF-8 strings. The profile goes between them, as the JSON that web/profile.js describes. */
extern const unsigned char html_page_start[];
extern const unsigned char html_page_end[];

#endif
