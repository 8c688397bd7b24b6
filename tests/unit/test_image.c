#include "unit.h"

#include "base/random.h"
#include "image/names.h"
#include "image/spans.h"
#include "view/disassembly.h"
#include "view/function_search.h"

#include <inttypes.h>

static void spans_agree_with_a_plain_search(void **state)
{
    (void)state;
    struct random random = {1};
    for (int round = 0; round < 200; round++) {
        struct span ranges[12];
        struct spans spans = {0};
        for (uint32_t i = 0; i < ARRAY_COUNT(ranges); i++) {
            uint64_t start = random_below(&random, 60);
            ranges[i] = (struct span){start, start + 1 + random_below(&random, 20), i};
            assert_true(vector_push(&spans.list, ranges[i]));
        }
        assert_true(spans_flatten(&spans));
        for (uint64_t address = 0; address < 90; address++) {
            const struct span *best = NULL;
            for (const struct span *at = ranges; at < ranges + ARRAY_COUNT(ranges); at++)
                if (address >= at->start && address < at->end &&
                    (!best || at->start >= best->start))
                    best = at;
            assert_int_equal(spans_find(&spans, address), best ? best->value : MAP_NONE);
        }
        vector_free(&spans.list);
    }
}

static void check_all(const char *(*convert)(struct strings *, const char *),
                      const char *const (*cases)[2], size_t count)
{
    struct strings strings = {0};
    for (size_t i = 0; i < count; i++)
        assert_string_equal(convert(&strings, cases[i][0]), cases[i][1]);
    strings_free(&strings);
}

static void symbols_get_their_source_names(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"parse$isra$0", "parse"},
        {"cost$1", "cost$1"},
        {"parse.isra.0", "parse"},
        {"parse.part.0.constprop.12.cold", "parse"},
        {"helper.lto_priv.1", "helper"},
        {"step.llvm.1234567", "step"},
        {"module.init", "module.init"},
        {"f", "f"},
        {"_Zebra", "_Zebra"},
        {"_ZN2ns5Meter4readEi.isra.0", "ns::Meter::read(int)"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write"},
        {"_RNvNtCs1234_7mycrate4uart4send", "mycrate::uart::send"},
    };
    check_all(names_for_source, cases, ARRAY_COUNT(cases));
}

static void paths_get_one_spelling(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/app/build/../src/./crc.c", "/app/src/crc.c"},
        {"./../../lib//a.c", "../../lib/a.c"},
        {"a/../../b.c", "../b.c"},
        {"C:\\app\\Debug/../Core/main.c", "C:/app/Core/main.c"},
        {"C:\\app\\Debug/D:/sdk/hal.c", "D:/sdk/hal.c"},
    };
    check_all(names_for_path, cases, ARRAY_COUNT(cases));
}

static void functions_are_found_by_short_names(void **state)
{
    (void)state;
    static const struct {
        const char *wanted;
        const char *name;
        bool matches;
    } cases[] = {
        {"at", "int ns::Map<int, long>::at(int) const", true},
        {"Map::at", "int ns::Map<int, long>::at(int) const", true},
        {"at", "ns::flat(int)", false},
        {"Map", "ns::Map<int>::at(int)", false},
        {"scan", "(anonymous namespace)::scan(std::pair<int, int>)", true},
        {"operator<", "Key::operator<(Key const&) const", true},
        {"operator()", "main::{lambda(int)#1}::operator()(int) const", true},
        {"Fir::step", "app::Fir<_>::step<16>", true},
        {"app::Fir<_>::step", "app::Fir<_>::step<16>", true},
        {"step<16>", "app::Fir<_>::step<64>", false},
        {"Fir::step", "<app::Fir<16>>::step", true},
        {"Fir::next", "<app::Fir<16> as core::iter::Iterator>::next", true},
        {"apply", "app::apply::<fn(u8) -> u8>", true},
        {"blink", "app::blink::{async_fn#0}<app::Led>", true},
        {"blink", "app::blink::{closure#0}", false},
        {"blink", "app::Task<F>::poll<app::blink::{async_fn_env#0}>", false},
        {"blink::{{closure}}", "app::blink::{async_fn#0}", true},
        {"crc_tx", "crc_rx or crc_tx or 5 others", true},
        {"crc", "crc_rx or crc_tx", false},
        {"crc.c:step", "step", true},
        {"src/crc.c:step", "step", true},
        {"rc.c:step", "step", false},
        {"", "step", false},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        if (function_search_matches(cases[i].wanted, cases[i].name, "/app/src/crc.c", false) !=
            cases[i].matches)
            fail_msg("'%s' against '%s'", cases[i].wanted, cases[i].name);
}

static void a_listing_reads_back(void **state)
{
    (void)state;
    struct random random = {2};
    const struct image_symbol function = {"f", 0x8000, 0x1000};
    uint64_t addresses[100];
    struct buffer text = {0};
    buffer_string(&text, "a.elf: file format\n\n00007000 <f>:\n");
    for (size_t i = 0; i < ARRAY_COUNT(addresses); i++) {
        addresses[i] = (i ? addresses[i - 1] : function.address) + 2 + 2 * random_below(&random, 4);
        buffer_printf(&text, "%*" PRIx64 ":\tmov\tr0,  #%zu%s", (int)random_below(&random, 9),
                      addresses[i] - 0x1000, i, random_below(&random, 2) ? "\n" : " \r\n");
    }
    struct disassembly result = {0};
    disassembly_parse(&result, buffer_text(&text), 0x1000, &function);
    assert_int_equal(result.instructions.count, ARRAY_COUNT(addresses));
    for (size_t i = 0; i < result.instructions.count; i++) {
        buffer_truncate(&text, 0);
        buffer_printf(&text, "mov     r0, #%zu", i);
        assert_int_equal(result.instructions.items[i].address, addresses[i]);
        assert_string_equal(buffer_text(&result.texts) + result.instructions.items[i].text,
                            buffer_text(&text));
    }
    disassembly_free(&result);
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_agree_with_a_plain_search),
        cmocka_unit_test(symbols_get_their_source_names),
        cmocka_unit_test(paths_get_one_spelling),
        cmocka_unit_test(functions_are_found_by_short_names),
        cmocka_unit_test(a_listing_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
