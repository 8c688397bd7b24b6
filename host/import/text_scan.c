#include "import/text_scan.h"

#include "os/lines.h"

#include <ctype.h>
#include <string.h>

const char *scan_find(const char *text, const char *word)
{
    for (; *text; text++) {
        size_t length = 0;
        while (word[length] && tolower((unsigned char)text[length]) == word[length])
            length++;
        if (!word[length])
            return text;
    }
    return NULL;
}

const char *scan_skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

size_t scan_hexadecimal(const char **text, size_t most, uint64_t *value)
{
    size_t digits = 0;
    for (*value = 0; digits < most && isxdigit((unsigned char)**text); digits++, ++*text) {
        int digit = tolower((unsigned char)**text);
        *value = *value << 4 | (uint64_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return digits;
}

bool scan_prefix(const char **text)
{
    bool there = (*text)[0] == '0' && tolower((unsigned char)(*text)[1]) == 'x';
    *text += there ? 2 : 0;
    return there;
}

bool scan_any_line(const uint8_t *data, size_t size, bool (*test)(const char *line))
{
    struct error ignored;
    struct input input;
    struct lines lines = {.input = &input};
    const char *line = NULL;
    bool found = false;
    if (input_open_memory(&input, "", data, size, &ignored) == STATUS_OK)
        while (!found && lines_next(&lines, &line, &ignored) == STATUS_OK && line)
            found = test(line);
    lines_free(&lines);
    input_close(&input);
    return found;
}
