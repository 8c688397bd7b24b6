#include "unit.h"

#include "base/cursor.h"
#include "base/random.h"
#include "base/strings.h"
#include "base/text.h"
#include "os/lines.h"

#include <string.h>

static void integers_round_trip_and_a_short_read_sticks(void **state)
{
    (void)state;
    struct random random = {1};
    for (int i = 0; i < 1000; i++) {
        uint64_t value = random_next(&random) >> random_below(&random, 64);
        struct buffer bytes = {.big_endian = i % 2};
        buffer_varint(&bytes, value);
        buffer_uint(&bytes, value, 8);
        assert_int_equal(bytes.data[bytes.size - (i % 2 ? 1 : 8)], value & 0xff);

        struct cursor cursor = cursor_over(bytes.data, bytes.size, bytes.big_endian);
        assert_int_equal(cursor_varint(&cursor), value);
        assert_int_equal(cursor_uint(&cursor, 8), value);
        assert_false(cursor.failed);
        assert_int_equal(cursor_u8(&cursor), 0);
        assert_true(cursor.failed);
        buffer_free(&bytes);
    }
    struct cursor too_long = cursor_over("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10, false);
    assert_int_equal(cursor_varint(&too_long), 0);
    assert_true(too_long.failed);
}

static void maps_agree_with_an_array(void **state)
{
    (void)state;
    enum {
        SIDE = 64
    };
    uint32_t expected[SIDE][SIDE];
    memset(expected, 0xff, sizeof expected);
    struct map map = {0};
    struct random random = {2};
    for (uint32_t i = 0; i < 20000; i++) {
        uint64_t first = random_below(&random, SIDE);
        uint64_t second = random_below(&random, SIDE);
        assert_int_equal(map_get(&map, first << 58, second), expected[first][second]);
        assert_true(map_put(&map, first << 58, second, i));
        expected[first][second] = i;
    }
    map_free(&map);
}

static void equal_strings_share_one_copy(void **state)
{
    (void)state;
    struct strings strings = {0};
    assert_int_equal(strings_add(&strings, "abc"), 0);
    assert_int_equal(strings_add(&strings, "ab"), 1);
    assert_int_equal(strings_add_sized(&strings, "abcd", 3), 0);
    assert_ptr_equal(strings_keep(&strings, "ab"), strings.texts.items[1]);
    strings_free(&strings);
}

static void text_cannot_act_on_a_terminal_or_a_page(void **state)
{
    (void)state;
    struct buffer out = {0};
    text_append_safe(&out, "a\x1b[2J\xc2\x9b\xff\xc0\xaf é");
    assert_string_equal(buffer_text(&out), "a\\x1b[2J\\xc2\\x9b\\xff\\xc0\\xaf é");
    buffer_truncate(&out, 0);
    text_append_json(&out, "</script><!--\"\\\n a<b>");
    assert_string_equal(buffer_text(&out), "\"\\u003c/script>\\u003c!--\\\"\\\\\\u000a a<b>\"");

    for (size_t width = 0; width < 30; width++) {
        buffer_truncate(&out, 0);
        size_t used = text_append_fitted(&out, "one\ttwo::three<four>", width);
        assert_int_equal(used, out.size);
        assert_true(used <= width);
    }
    assert_string_equal(buffer_text(&out), "one\\x09two::three<four>");
    buffer_free(&out);
}

static void numbers_read_well(void **state)
{
    (void)state;
    assert_string_equal(text_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(text_count(999).text, "999");
    assert_string_equal(text_seconds(0.99996).text, "1.00 s");
    assert_string_equal(text_seconds(0.0000125).text, "12.5 us");
    assert_string_equal(text_seconds(0).text, "0 s");
    uint64_t value;
    assert_true(text_to_uint("010", &value) && value == 10);
    assert_true(text_to_uint("0XfF", &value) && value == 255);
    assert_false(text_to_uint("0x", &value) || text_to_uint("-1", &value) ||
                 text_to_uint("18446744073709551616", &value));
}

static void assert_lines(const char *data, size_t size, const char *expected)
{
    struct error err;
    struct input input;
    struct lines lines = {.input = &input};
    struct buffer joined = {0};
    assert_ok(input_open_memory(&input, "text", data, size, &err));
    for (const char *line; lines_next(&lines, &line, &err) == STATUS_OK && line;)
        buffer_printf(&joined, "%s|", line);
    assert_string_equal(buffer_text(&joined), expected);
    buffer_free(&joined);
    lines_free(&lines);
    input_close(&input);
}

#define ASSERT_LINES_ARE(literal, expected) assert_lines(literal, sizeof(literal) - 1, expected)
#define ASSERT_LINES(literal) ASSERT_LINES_ARE(literal, "ab||c😀|")

static void lines_are_the_same_however_they_were_saved(void **state)
{
    (void)state;
    ASSERT_LINES("ab\n\nc😀\n");
    ASSERT_LINES("ab\r\n\r\nc😀");
    ASSERT_LINES("ab\r\rc😀\r");
    ASSERT_LINES("\357\273\277a\033[1;31mb\033[0m\n\033]0;title\a\nc😀\n");
    ASSERT_LINES("\377\376a\0b\0\r\0\n\0\n\0c\0\x3d\xd8\0\xde");
    ASSERT_LINES("\376\377\0a\0b\0\n\0\n\0c\xd8\x3d\xde\0");
}

static void without_a_mark_the_first_run_of_ascii_tells_the_encoding(void **state)
{
    (void)state;
    /* One byte of U+4E0A is a line feed. */
    ASSERT_LINES_ARE("\x0a\x4e\n\0s\0a\0m\0p\0l\0e\0", "上|sample|");
    ASSERT_LINES_ARE("\x4e\x0a\0\n\0s\0a\0m\0p\0l\0e", "上|sample|");
    ASSERT_LINES_ARE("a\0\r\0\n\0b\0", "a|b|");
    ASSERT_LINES_ARE("\0\0\0x\0y\0booting the é\r\0w\0i\0d\0e\0 \0t\0e\0x\0t\0",
                     "xybooting the é|wide text|");
}

static void broken_utf16_costs_only_the_broken_character(void **state)
{
    (void)state;
    ASSERT_LINES_ARE("\377\376x\0\x3d\xd8y\0\0\xdez\0\n\0w\0\x3d", "x\ufffdy\ufffdz|w|");
    struct buffer text = {0};
    struct buffer expected = {0};
    buffer_append(&text, "\377\376", 2);
    for (size_t i = 0; i < 5000; i++) {
        buffer_append(&text, "x\0\x3d\xd8\0\xde", 6);
        buffer_string(&expected, "x😀");
    }
    buffer_u8(&expected, '|');
    assert_lines(buffer_text(&text), text.size, buffer_text(&expected));
    buffer_free(&text);
    buffer_free(&expected);
}

static void an_overlong_line_is_cut_and_the_next_is_whole(void **state)
{
    (void)state;
    struct error err;
    struct input input;
    struct lines lines = {.input = &input};
    struct buffer text = {0};
    const char *line;
    buffer_repeat(&text, 'x', 3 * LINES_MAX_LENGTH + 5);
    buffer_string(&text, "\r\nnext\n");
    assert_ok(input_open_memory(&input, "text", text.data, text.size, &err));
    assert_ok(lines_next(&lines, &line, &err));
    assert_true(lines.too_long && lines.text.size == LINES_MAX_LENGTH);
    assert_ok(lines_next(&lines, &line, &err));
    assert_string_equal(line, "next");
    assert_true(!lines.too_long && lines.number == 2);
    buffer_free(&text);
    lines_free(&lines);
    input_close(&input);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_round_trip_and_a_short_read_sticks),
        cmocka_unit_test(maps_agree_with_an_array),
        cmocka_unit_test(equal_strings_share_one_copy),
        cmocka_unit_test(text_cannot_act_on_a_terminal_or_a_page),
        cmocka_unit_test(numbers_read_well),
        cmocka_unit_test(lines_are_the_same_however_they_were_saved),
        cmocka_unit_test(without_a_mark_the_first_run_of_ascii_tells_the_encoding),
        cmocka_unit_test(broken_utf16_costs_only_the_broken_character),
        cmocka_unit_test(an_overlong_line_is_cut_and_the_next_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
