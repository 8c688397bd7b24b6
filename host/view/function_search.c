#include "view/function_search.h"

#include "base/text.h"
#include "image/image.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_BARE_NAME = 256,
    SUGGESTIONS = 5,
};

struct bare_name {
    char text[MAX_BARE_NAME];
};

/* A C++ or Rust name with nothing in brackets: "int ns::Map<int>::at(int)" has "ns::Map::at". */
static struct bare_name bare_name_of(const char *name)
{
    static const char anonymous[] = "(anonymous namespace)::";
    struct bare_name bare = {""};
    size_t size = 0;
    int depth = 0;
    /* Rust writes a method as <Type>::name, or <Type as Trait>::name. */
    bool in_type = name[0] == '<';
    for (const char *at = name + in_type; *at && size + 1 < MAX_BARE_NAME; at++) {
        bool in_operator = strstr(bare.text, "operator") && !depth;
        if (!depth && strncmp(at, anonymous, sizeof anonymous - 1) == 0) {
            at += sizeof anonymous - 2;
        } else if (!depth && in_type && (*at == '>' || strncmp(at, " as ", 4) == 0)) {
            in_type = false;
            depth = *at != '>';
        } else if (!depth && strncmp(at, "::<", 3) == 0) {
            at++;
        } else if (!depth && *at == '(' && !strstr(at, ")::") &&
                   !(in_operator && strncmp(at, "()(", 3) == 0)) {
            break;
        } else if (!in_operator && strchr("<([{", *at)) {
            depth++;
        } else if (depth) {
            depth -= strchr(">)]}", *at) && at[-1] != '-';
        } else if (*at == ' ' && !in_operator) {
            size = 0; /* What came so far was the return type. */
        } else {
            bare.text[size++] = *at;
        }
        bare.text[size] = '\0';
    }
    return bare;
}

/* Whether the text is `tail`, or ends with `separator` and then `tail`. */
static bool ends_with_part(const char *text, const char *tail, size_t size, char separator)
{
    size_t length = strlen(text);
    return length >= size && strncmp(text + length - size, tail, size) == 0 &&
           (length == size || text[length - size - 1] == separator);
}

static struct bare_name start_of(const char *name, const char *end)
{
    struct bare_name start;
    snprintf(start.text, sizeof start.text, "%.*s", (int)(end - name), name);
    return start;
}

/* Where the generic arguments at the end of a name start, or else its end. */
static const char *arguments_of(const char *name)
{
    const char *end = name + strlen(name);
    int depth = 0;
    for (const char *at = end; at > name + 1;) {
        at--;
        depth += (*at == '>' && at[-1] != '-') - (*at == '<');
        if (depth <= 0)
            return *at == '<' && !depth ? at : end;
    }
    return end;
}

/* The name of a Rust closure or async body as its symbol has it: "f::{{closure}}". */
static bool is_closure_named(const char *wanted, const char *name, const char *last)
{
    struct bare_name old;
    snprintf(old.text, sizeof old.text, "%.*s::{{closure}}", (int)(last - name), name);
    return ends_with_part(old.text, wanted, strlen(wanted), ':');
}

static bool one_name_matches(const char *wanted, const char *name, bool exactly)
{
    struct bare_name stem = start_of(name, arguments_of(name));
    const char *colon = strrchr(stem.text, ':');
    const char *last = colon && colon > stem.text && colon[1] == '{' ? colon - 1 : NULL;
    /* A Rust async function only makes a future. Its work is done in a body that is named apart. */
    if (last && strncmp(last, "::{async_", 9) == 0 &&
        one_name_matches(wanted, start_of(stem.text, last).text, exactly))
        return true;
    size_t size = strlen(wanted);
    if (exactly || !size)
        return strcmp(wanted, name) == 0;
    return ends_with_part(name, wanted, size, ':') ||
           ends_with_part(stem.text, wanted, size, ':') ||
           (strncmp(name, wanted, size) == 0 && name[size] == '(') ||
           (last && is_closure_named(wanted, stem.text, last)) ||
           ends_with_part(bare_name_of(name).text, wanted, size, ':');
}

/* Code that several functions share goes by the name of each. */
static bool name_matches(const char *wanted, const char *name, bool exactly)
{
    if (one_name_matches(wanted, name, exactly))
        return true;
    for (const char *end; (end = strstr(name, IMAGE_NAME_SEPARATOR));) {
        struct bare_name first = start_of(name, end);
        name = end + strlen(IMAGE_NAME_SEPARATOR);
        if (one_name_matches(wanted, first.text, exactly) ||
            one_name_matches(wanted, name, exactly))
            return true;
    }
    return false;
}

bool function_search_matches(const char *wanted, const char *name, const char *file, bool exactly)
{
    if (name_matches(wanted, name, exactly))
        return true;
    for (const char *colon = wanted; file && (colon = strchr(colon, ':')); colon++)
        if (ends_with_part(file, wanted, (size_t)(colon - wanted), '/'))
            return name_matches(colon + 1, name, exactly);
    return false;
}

/* Lower is more alike; SIZE_MAX is not alike at all. */
static size_t name_distance(const char *wanted, const char *bare)
{
    const char *last = strrchr(bare, ':');
    size_t whole = text_distance(wanted, bare);
    size_t part = last ? text_distance(wanted, last + 1) : whole;
    size_t distance = part < whole ? part : whole;
    if (distance <= strlen(wanted) / 3 + 1)
        return distance;
    return strstr(bare, wanted) ? MAX_BARE_NAME + distance : SIZE_MAX;
}

void function_search_suggest(const struct profile *profile, const char *wanted, struct error *err)
{
    struct {
        size_t score;
        struct bare_name bare;
    } best[SUGGESTIONS + 1];
    size_t count = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        struct bare_name bare = bare_name_of(profile->functions.items[i].name);
        /* What is left of a closure's name is that of its function. */
        for (size_t size = strlen(bare.text); size && bare.text[size - 1] == ':';)
            bare.text[--size] = '\0';
        size_t score = name_distance(wanted, bare.text);
        for (size_t known = 0; known < count; known++)
            score = strcmp(best[known].bare.text, bare.text) == 0 ? SIZE_MAX : score;
        if (score == SIZE_MAX)
            continue;
        size_t at = count;
        for (; at && best[at - 1].score > score; at--)
            best[at] = best[at - 1];
        best[at].score = score;
        best[at].bare = bare;
        count += count < SUGGESTIONS;
    }
    for (size_t i = 0; i < count; i++)
        error_append(err, "%s%s", i ? ", " : "; the nearest are ", best[i].bare.text);
    if (!count)
        error_append(err, "; `fwprof report --inline` lists the names");
}
