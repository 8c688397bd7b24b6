/* The direct link against the simulated chip: whatever the wire does, every access is right. */
#include "unit.h"

#include "base/random.h"
#include "base/vector.h"
#include "cpu/cpu.h"
#include "link/cortex_m.h"
#include "link/dap/dap.h"
#include "link/dap/transport.h"
#include "os/file.h"
#include "os/process.h"

#include <string.h>

#define RAM UINT32_C(0x20000000)
#define UNMAPPED UINT32_C(0x20400000)
#define STARTUP_SECONDS 120.0

enum {
    SPAN = 6000,
    ROUNDS = 150,
};

struct rig {
    const char *settings[6];
    struct process chip;
    char address[32];
    struct link *link;
    struct random random;
    struct error err;
};

static int start_chip(void **state)
{
    struct rig *rig = *state;
    struct buffer path = {0};
    assert_ok(path_of_program(&path, &rig->err));
    buffer_string(&path, "/../simulated-chip");
    /* A Cortex-M7 counts up within 1 KiB only, and is stale unless the access is cacheable. */
    const char *words[10] = {buffer_text(&path), "start_halted=1", "cache=1", "outlive_input=1"};
    memcpy(words + 4, rig->settings, sizeof rig->settings);
    assert_ok(process_start(&rig->chip, &(struct process_settings){words, 2}, &rig->err));
    buffer_free(&path);

    char ports[200] = "";
    size_t got;
    assert_ok(channel_read(&rig->chip.pipes[PROCESS_OUTPUT], ports, sizeof ports - 1, &got,
                           STARTUP_SECONDS, &rig->err));
    assert_int_equal(sscanf(ports, "%*[^,], \"dap\": %5[0-9]", rig->address), 1);
    /* A slow clock keeps the probe's own retries few, so that WAITs reach the host. */
    struct link_settings settings = {.cpu = cpu_find("cortex-m")};
    struct dap_transport *transport;
    assert_ok(dap_tcp_open(rig->address, &transport, &rig->err));
    assert_ok(dap_open_over(transport, 1000, ADI_ANY_AP, &settings, &rig->link, &rig->err));
    return 0;
}

static int stop_chip(void **state)
{
    struct rig *rig = *state;
    rig->link->operations->close(rig->link);
    process_close(&rig->chip);
    return 0;
}

static void check_memory(struct rig *rig)
{
    const struct link_operations *operations = rig->link->operations;
    uint8_t model[SPAN] = {0}, found[SPAN];
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = 1 + random_below(&rig->random, round % 4 ? 12 : SPAN - 1);
        size_t at = random_below(&rig->random, SPAN - size);
        if (random_below(&rig->random, 2)) {
            for (size_t i = 0; i < size; i++)
                model[at + i] = (uint8_t)random_next(&rig->random);
            assert_ok(operations->write(rig->link, RAM + at, model + at, size, &rig->err));
        } else {
            assert_ok(operations->read(rig->link, RAM + at, found, size, &rig->err));
            assert_memory_equal(found, model + at, size);
        }
    }
    assert_ok(operations->read(rig->link, RAM, found, SPAN, &rig->err));
    assert_memory_equal(found, model, SPAN);

    uint32_t words[SPAN];
    assert_ok(operations->read_repeated(rig->link, RAM + 8, words, SPAN, &rig->err));
    for (size_t i = 0; i < SPAN; i++)
        assert_memory_equal(&words[i], model + 8, 4);
}

static void check_registers(struct rig *rig)
{
    const struct link_operations *operations = rig->link->operations;
    for (int round = 0; round < ROUNDS / 5; round++) {
        uint32_t values[CORTEX_M_SP];
        for (unsigned slot = 0; slot < CORTEX_M_SP; slot++) {
            values[slot] = (uint32_t)random_next(&rig->random);
            assert_ok(operations->write_register(rig->link, slot, values[slot], &rig->err));
        }
        struct registers registers = {0};
        assert_ok(operations->read_registers(rig->link, UINT64_MAX, &registers, &rig->err));
        for (unsigned slot = 0; slot < CORTEX_M_SP; slot++)
            assert_int_equal(registers.value[slot], values[slot]);
    }
}

static void check_expectations(struct rig *rig)
{
    struct link_access accesses[LINK_MAX_ACCESSES];
    for (uint32_t round = 1; round < ROUNDS / 5; round++) {
        for (uint32_t i = 0; i < LINK_MAX_ACCESSES; i++) {
            static const enum link_access_kind kinds[] = {ACCESS_WRITE, ACCESS_EXPECT, ACCESS_READ};
            uint32_t value = i % 3 == 2 ? 0 : round;
            accesses[i] = (struct link_access){kinds[i % 3], RAM + i / 3 * 20, value, 0xff};
        }
        size_t stop = 1 + 3 * random_below(&rig->random, LINK_MAX_ACCESSES / 3 - 1), done;
        accesses[stop].value++;
        assert_ok(rig->link->operations->transfer(rig->link, accesses, LINK_MAX_ACCESSES, &done,
                                                  &rig->err));
        assert_int_equal(done, stop);
        for (size_t i = 2; i < stop; i += 3)
            assert_int_equal(accesses[i].value, round);
        uint32_t beyond;
        assert_ok(link_read_word(rig->link, accesses[stop + 2].address, &beyond, &rig->err));
        assert_int_not_equal(beyond, round);
    }
}

static void check_refusals(struct rig *rig)
{
    const struct link_operations *operations = rig->link->operations;
    uint8_t data[400] = {0};
    assert_int_equal(operations->read(rig->link, UNMAPPED - 200, data, 400, &rig->err),
                     STATUS_FAILED);
    assert_non_null(strstr(rig->err.text, "refuses the access at 0x20400000"));
    assert_int_equal(operations->write(rig->link, UNMAPPED - 200, data, 400, &rig->err),
                     STATUS_FAILED);
    assert_non_null(strstr(rig->err.text, "refuses the access at 0x20400000"));
    assert_int_equal(operations->read(rig->link, UINT32_MAX, data, 2, &rig->err), STATUS_FAILED);
    assert_false(rig->link->broken);
    assert_ok(operations->read(rig->link, UNMAPPED - 400, data, 400, &rig->err));
}

static void every_access_is_right(void **state)
{
    check_memory(*state);
    check_registers(*state);
    check_expectations(*state);
    check_refusals(*state);
}

int main(void)
{
    static struct rig rigs[] = {
        {{"packet_size=64"}},
        {{"packet_size=512", "packet_count=1"}},
        {{"packet_size=1024", "packet_count=8"}},
        {{"packet_size=9000", "packet_count=255"}},
        {{"wait_every=40", "wait_burst=12"}},
        {{"fault_every=60"}},
        {{"glitch_every=80"}},
        {{"packet_size=512", "wait_every=90", "wait_burst=12", "fault_every=90",
          "glitch_every=90"}},
    };
    struct CMUnitTest tests[ARRAY_COUNT(rigs)];
    for (size_t i = 0; i < ARRAY_COUNT(rigs); i++)
        tests[i] = (struct CMUnitTest){rigs[i].settings[0], every_access_is_right, start_chip,
                                       stop_chip, &rigs[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
