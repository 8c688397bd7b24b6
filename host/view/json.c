#include "view/json.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

void json_key(struct buffer *out, const char *key)
{
    uint8_t last = out->size ? out->data[out->size - 1] : '{';
    bool first = last == '{' || last == '[';
    if (!key) {
        buffer_string(out, first ? "\n  " : ",\n  ");
        return;
    }
    buffer_string(out, first ? "" : ", ");
    text_append_json(out, key);
    buffer_string(out, ": ");
}

void json_text(struct buffer *out, const char *key, const char *text)
{
    json_key(out, key);
    text_append_json(out, text);
}

void json_count(struct buffer *out, const char *key, uint64_t value, bool known)
{
    json_key(out, key);
    if (known)
        buffer_printf(out, "%" PRIu64, value);
    else
        buffer_string(out, "null");
}

void json_real(struct buffer *out, const char *key, double value, bool known)
{
    json_key(out, key);
    if (known && isfinite(value))
        buffer_printf(out, "%.15g", value);
    else
        buffer_string(out, "null");
}

void json_flag(struct buffer *out, const char *key, bool value)
{
    json_key(out, key);
    buffer_string(out, value ? "true" : "false");
}

void json_open(struct buffer *out, const char *key, char bracket)
{
    json_key(out, key);
    buffer_u8(out, (uint8_t)bracket);
}
