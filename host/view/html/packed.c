#include "view/html/packed.h"

#include "base/numbers.h"
#include "view/json.h"

enum {
    DIGIT_BITS = 5,
    MORE = 1 << DIGIT_BITS,
};

void packed_add(struct buffer *numbers, uint64_t value)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char digits[64 / DIGIT_BITS + 1];
    size_t count = 0;
    for (; value >= MORE; value >>= DIGIT_BITS)
        digits[count++] = letters[MORE + value % MORE];
    digits[count++] = letters[value];
    buffer_append(numbers, digits, count);
}

void packed_add_signed(struct buffer *numbers, int64_t value)
{
    packed_add(numbers, value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1);
}

void packed_finish(struct buffer *out, const char *key, struct buffer *numbers)
{
    json_key(out, key);
    buffer_u8(out, '"');
    buffer_string(out, buffer_text(numbers));
    buffer_u8(out, '"');
    out->failed |= numbers->failed;
    buffer_free(numbers);
}

uint64_t packed_time(double seconds)
{
    return saturating_round(seconds * 1e9);
}
