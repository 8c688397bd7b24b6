#include "base/random.h"
#include "link/gdb/description.h"
#include "link/gdb/packet.h"
#include "unit.h"

#include <string.h>

/* Gives the last event that the bytes cause. */
static enum gdb_event feed(struct gdb_decoder *decoder, const void *bytes, size_t size)
{
    enum gdb_event last = GDB_NOTHING;
    for (size_t i = 0; i < size; i++) {
        enum gdb_event event = gdb_decoder_feed(decoder, ((const uint8_t *)bytes)[i]);
        last = event == GDB_NOTHING ? last : event;
    }
    return last;
}

static void decodes_by_the_manual(void **state)
{
    (void)state;
    static const struct {
        const char *bytes;
        enum gdb_event event;
        const char *payload;
    } cases[] = {
        {"$OK#9a", GDB_PACKET, "OK"},
        {"$OK#9A", GDB_PACKET, "OK"},
        {"$#00", GDB_PACKET, ""},
        {"$0* #7a", GDB_PACKET, "0000"},
        {"$0*\"00#dc", GDB_PACKET, "00000000"},
        {"$+-#58", GDB_PACKET, "+-"},
        {"junk$cut$OK#9a", GDB_PACKET, "OK"},
        {"$OK#9b", GDB_CORRUPT},
        {"$* #4a", GDB_CORRUPT},
        {"%Stop:-#0d", GDB_NOTHING},
        {"+", GDB_ACK},
        {"-", GDB_NAK},
    };
    struct gdb_decoder decoder = {0};
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        assert_int_equal(feed(&decoder, cases[i].bytes, strlen(cases[i].bytes)), cases[i].event);
        if (cases[i].payload)
            assert_string_equal(buffer_text(&decoder.payload), cases[i].payload);
    }
    buffer_free(&decoder.payload);
}

static void any_payload_survives_a_round_trip(void **state)
{
    (void)state;
    struct random random = {1};
    struct gdb_decoder decoder = {0};
    for (int round = 0; round < 2000; round++) {
        uint8_t payload[64];
        size_t size = (size_t)random_below(&random, sizeof payload);
        for (size_t i = 0; i < size; i++)
            payload[i] = (uint8_t)random_below(&random, round % 2 ? 256 : '0');
        struct buffer wire = {0};
        struct buffer back = {0};
        gdb_packet_append(&wire, payload, size);
        assert_int_equal(feed(&decoder, wire.data, wire.size), GDB_PACKET);
        assert_true(gdb_unescape(&back, decoder.payload.data, decoder.payload.size));
        assert_int_equal(back.size, size);
        assert_memory_equal(buffer_text(&back), payload, size);
        buffer_free(&wire);
        buffer_free(&back);
    }
    buffer_free(&decoder.payload);
}

static void runs_cannot_make_a_huge_packet(void **state)
{
    (void)state;
    struct gdb_decoder decoder = {0};
    feed(&decoder, "$0", 2);
    for (int i = 0; i < 256 * 100; i++)
        feed(&decoder, "*~", 2);
    assert_int_equal(feed(&decoder, "#30", 3), GDB_CORRUPT);
    assert_true(decoder.payload.size <= GDB_MAX_PACKET);
    buffer_free(&decoder.payload);
}

static void tells_replies_from_memory_that_looks_like_them(void **state)
{
    (void)state;
    struct gdb_stop stop;
    assert_true(gdb_is_error("E01") && gdb_is_error("E.no such memory"));
    assert_false(gdb_is_error("E0") || gdb_is_error("E012"));
    assert_true(gdb_is_console("O6869") && !gdb_is_console("OK"));
    assert_true(gdb_is_call("Fwrite,1,0,0") && !gdb_is_call("Fadd"));
    assert_true(gdb_stop_parse("T05thread:1;awatch:2000;", &stop) && stop.at_breakpoint);
    assert_true(gdb_stop_parse("T020f:00010000;", &stop) && !stop.at_breakpoint && stop.code == 2);
    assert_true(gdb_stop_parse("W2a;process:1", &stop) && stop.exited && stop.code == 42);
    assert_false(gdb_stop_parse("Text=0", &stop) || gdb_stop_parse("S", &stop));
}

/* The context is the text of target.xml. */
static enum status read_document(void *context, const char *name, struct buffer *document,
                                 struct error *err)
{
    (void)err;
    bool first = strcmp(name, "target.xml") == 0;
    buffer_string(document, first ? *(const char **)context
                                  : "<feature><reg name='r0' bitsize='32' regnum='0'/>"
                                    "<!-- <reg name='gone' bitsize='8'/> -->"
                                    "<reg name='d0' bitsize='64'/></feature>");
    return STATUS_OK;
}

static void registers_are_packed_in_the_order_of_their_numbers(void **state)
{
    (void)state;
    const char *text = "<?xml version='1.0'?><!DOCTYPE target SYSTEM 'gdb-target.dtd'><target>"
                       "<feature><reg name='PC' bitsize='32' regnum='0x40'/></feature>"
                       "<xi:include href='core.xml'/></target>";
    struct gdb_description description = {0};
    struct error err;
    assert_ok(gdb_description_read(&description, read_document, &text, &err));
    assert_null(gdb_description_find(&description, "gone"));
    assert_int_equal(gdb_description_find(&description, "pc")->number, 64);
    assert_int_equal(gdb_description_find(&description, "pc")->offset, 12);
    gdb_description_free(&description);
}

static void a_bad_description_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"<target><xi:include href='target.xml'/></target>", "more than 64 documents"},
        {"<target><reg name='pc'/></target>", "no usable name, size or number"},
        {"<target>\n<reg", "line 2 of target.xml"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct gdb_description description = {0};
        struct error err;
        const char *text = cases[i][0];
        assert_int_equal(gdb_description_read(&description, read_document, &text, &err),
                         STATUS_FAILED);
        assert_non_null(strstr(err.text, cases[i][1]));
        gdb_description_free(&description);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_by_the_manual),
        cmocka_unit_test(any_payload_survives_a_round_trip),
        cmocka_unit_test(runs_cannot_make_a_huge_packet),
        cmocka_unit_test(tells_replies_from_memory_that_looks_like_them),
        cmocka_unit_test(registers_are_packed_in_the_order_of_their_numbers),
        cmocka_unit_test(a_bad_description_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
