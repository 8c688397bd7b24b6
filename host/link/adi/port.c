#include "link/adi/port.h"

#include "base/buffer.h"
#include "base/vector.h"
#include "os/clock.h"

#include <inttypes.h>

#define POWER_REQUESTS UINT32_C(0x50000000)
#define POWER_ACKNOWLEDGEMENTS UINT32_C(0xa0000000)
#define LONGEST_STALL_SECONDS 1.0
#define LINE_RESET 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff

enum {
    DP_IDENTITY = 0x00,
    DP_ABORT = 0x00,
    DP_CONTROL = 0x04,
    DP_BASE_POINTER = 0x00,
    BANK_BASE_POINTER = 2,
    BANK_MASK = 0x0f,
    OFFSET_MASK = 0x0c,
    COMPONENT_MASK = 0xfff,
    REQUEST_TARGETSEL = 0x99,
    TARGETSEL_DATA_SHIFT = 13, /* Past the request, and an acknowledgement that never comes. */
    INSTANCE_SHIFT = 28,
    DESIGNER_MASK = 0xfff,
    ABORT_TRANSFER = 0x01,
    ABORT_CLEAR_ERRORS = 0x1e,
    VERSION_SHIFT = 12,
    MULTIDROP_VERSION = 2,
    FIRST_ADIV6_VERSION = 3,
    MAX_POWER_POLLS = 1000,
    /*
     * A chip that is being reset, or is waking, refuses accesses for a moment. On a noisy wire, a
     * long capture meets half as many failures in a row by chance.
     */
    MAX_FAILURES = 12,
};

/*
 * A multidrop port answers only to its name, so it cannot be searched for. The RP2040 has a third
 * port, for rescue, on which a request for power resets the chip.
 */
static const struct {
    uint32_t target_id;
    unsigned instance_count;
} multidrop_chips[] = {{0x01002927, 2} /* RP2040 */};

/* Both end with a line reset and idle clocks. */
static const uint8_t leave_jtag[] = {LINE_RESET, 0x9e, 0xe7, LINE_RESET, 0};
static const uint8_t leave_dormant[] = {
    /* A port that is in JTAG, and lacks the old switch, must first be made dormant. */
    0xff, 0x75, 0x77, 0x77, 0x67, 0xff,
    /* The selection alert, four low clocks, and SWD's activation code. */
    0x92, 0xf3, 0x09, 0x62, 0x95, 0x2d, 0x85, 0x86, 0xe9, 0xaf, 0xdd, 0xe3, 0xa2, 0x0e, 0xbc, 0x19,
    0xa0, 0xf1, LINE_RESET, 0};

/* Runs requests of which one at most is a read. */
static enum status exchange(struct adi_port *port, const struct adi_request *requests, size_t count,
                            uint32_t *word, enum adi_outcome *outcome, struct error *err)
{
    *word = 0;
    struct adi_batch batch = {.requests = requests, .count = count, .words = word};
    size_t failed;
    enum status status = port->probe->operations->run(port->probe, &batch, 1, &failed, err);
    *outcome = batch.outcome;
    return status;
}

static enum status wake(struct adi_port *port, const uint8_t *sequence, size_t size,
                        uint32_t *identity, struct error *err)
{
    /* A line reset may leave an overrun behind. */
    const struct adi_request requests[] = {{ADI_READ | DP_IDENTITY},
                                           {DP_ABORT, ABORT_CLEAR_ERRORS}};
    enum adi_outcome outcome;
    enum status status = port->probe->operations->send_sequence(port->probe, sequence, size, err);
    return status == STATUS_OK
               ? exchange(port, requests, ARRAY_COUNT(requests), identity, &outcome, err)
               : status;
}

/* No port drives the line during TARGETSEL, so any probe can send it as plain bits. */
static enum status wake_target(struct adi_port *port, uint32_t target_id, uint32_t *identity,
                               struct error *err)
{
    uint8_t sequence[16] = {LINE_RESET, 0};
    uint64_t data = target_id | port->instance << INSTANCE_SHIFT;
    uint64_t parity = 0;
    for (uint64_t rest = data; rest; rest >>= 1)
        parity ^= rest & 1;
    bytes_store(sequence + 8, REQUEST_TARGETSEL | (data | parity << 32) << TARGETSEL_DATA_SHIFT, 8,
                false);
    return wake(port, sequence, sizeof sequence, identity, err);
}

static enum status wake_any(struct adi_port *port, uint32_t *identity, struct error *err)
{
    enum status status = wake(port, leave_jtag, sizeof leave_jtag, identity, err);
    return status == STATUS_OK && !*identity
               ? wake(port, leave_dormant, sizeof leave_dormant, identity, err)
               : status;
}

static uint32_t version_of(uint32_t identity)
{
    return identity >> VERSION_SHIFT & 0xf;
}

/* Until one is selected, none of a multidrop chip's ports may answer, or any of them. */
static enum status find_multidrop(struct adi_port *port, uint32_t *identity, struct error *err)
{
    bool is_known_maker = false;
    for (size_t i = 0; i < ARRAY_COUNT(multidrop_chips); i++) {
        uint32_t answer, target_id = multidrop_chips[i].target_id;
        is_known_maker |= !((*identity ^ target_id) & DESIGNER_MASK);
        enum status status = wake_target(port, target_id, &answer, err);
        if (status != STATUS_OK)
            return status;
        if (version_of(answer) == MULTIDROP_VERSION) {
            port->target_id = target_id;
            port->instance_count = multidrop_chips[i].instance_count;
            *identity = answer;
            return STATUS_OK;
        }
    }
    *identity = 0;
    return is_known_maker ? STATUS_OK : wake_any(port, identity, err);
}

static enum status explain_silence(const struct adi_port *port, struct error *err)
{
    return error_set(err,
                     "no chip answers %s over SWD; check its power and wiring, or lower --speed. A "
                     "chip that has only JTAG is out of reach of %s: use --openocd",
                     port->probe->name, port->probe->option);
}

static enum status identify(struct adi_port *port, struct error *err)
{
    uint32_t identity = 0;
    enum status status = wake_any(port, &identity, err);
    if (status == STATUS_OK && (!identity || version_of(identity) == MULTIDROP_VERSION))
        status = find_multidrop(port, &identity, err);
    port->is_adiv6 = version_of(identity) >= FIRST_ADIV6_VERSION;
    return status != STATUS_OK || identity ? status : explain_silence(port, err);
}

static enum status wake_again(struct adi_port *port, struct error *err)
{
    uint32_t identity = 0;
    enum status status = port->target_id
                             ? wake(port, leave_dormant, sizeof leave_dormant, &identity, err)
                             : wake_any(port, &identity, err);
    if (status == STATUS_OK && port->target_id)
        status = wake_target(port, port->target_id, &identity, err);
    return status != STATUS_OK || identity ? status : explain_silence(port, err);
}

static enum status power_up(struct adi_port *port, struct error *err)
{
    const struct adi_request look[] = {{DP_SELECT, 0}, {ADI_READ | DP_CONTROL}};
    const struct adi_request request[] = {{DP_CONTROL, POWER_REQUESTS}, {ADI_READ | DP_CONTROL}};
    uint32_t control;
    enum adi_outcome outcome;
    enum status status = exchange(port, look, ARRAY_COUNT(look), &control, &outcome, err);
    if (outcome == ADI_DONE && !(control & POWER_REQUESTS))
        port->powered_by_us |= 1U << port->instance;
    for (unsigned i = 0; status == STATUS_OK && i < MAX_POWER_POLLS; i++) {
        status = exchange(port, request, ARRAY_COUNT(request), &control, &outcome, err);
        if ((control & POWER_ACKNOWLEDGEMENTS) == POWER_ACKNOWLEDGEMENTS)
            return status;
    }
    if (status != STATUS_OK)
        return status;
    return error_set(err,
                     "the chip behind %s does not power its debug logic; it may be held in reset "
                     "or deeply asleep",
                     port->probe->name);
}

static enum status write_dp(struct adi_port *port, uint8_t address, uint32_t value,
                            struct error *err)
{
    uint32_t unused;
    enum adi_outcome outcome;
    return exchange(port, &(struct adi_request){address, value}, 1, &unused, &outcome, err);
}

static enum status read_register(struct adi_port *port, uint32_t select, unsigned code,
                                 uint32_t *value, struct error *err)
{
    const struct adi_request requests[] = {{DP_SELECT, select}, {(uint8_t)(ADI_READ | code)}};
    for (struct adi_attempts attempts = {0};;) {
        enum adi_outcome outcome;
        enum status status = exchange(port, requests, ARRAY_COUNT(requests), value, &outcome, err);
        if (status != STATUS_OK || outcome == ADI_DONE)
            return status;
        status = adi_port_recover(port, outcome, 0, &attempts, err);
        if (status != STATUS_OK)
            return port->lost || port->probe->broken || outcome == ADI_WAIT ? status : STATUS_OK;
    }
}

enum status adi_port_read_ap(struct adi_port *port, uint32_t address, uint32_t *value,
                             struct error *err)
{
    return read_register(port, address & ~(uint32_t)BANK_MASK, ADI_AP | (address & OFFSET_MASK),
                         value, err);
}

enum status adi_port_read_root(struct adi_port *port, uint32_t *address, struct error *err)
{
    enum status status = read_register(port, BANK_BASE_POINTER, DP_BASE_POINTER, address, err);
    *address &= ~(uint32_t)COMPONENT_MASK;
    return status;
}

/* The access goes on inside the chip. Only an abort frees the port, at a risk to the bus. */
static enum status wait_out_stall(struct adi_port *port, uint32_t address,
                                  struct adi_attempts *attempts, struct error *err)
{
    if (attempts->waiting_since == 0)
        attempts->waiting_since = clock_now();
    if (clock_now() - attempts->waiting_since < LONGEST_STALL_SECONDS)
        return STATUS_OK;
    enum status status = write_dp(port, DP_ABORT, ABORT_TRANSFER | ABORT_CLEAR_ERRORS, err);
    if (status != STATUS_OK)
        return status;
    return error_set(err,
                     "the chip behind %s answers only WAIT, at 0x%08" PRIx32 "; its bus is stalled "
                     "or has no clock. Keep the debug clock on in sleep, or lower --speed",
                     port->probe->name, address);
}

static enum status reconnect(struct adi_port *port, struct adi_attempts *attempts,
                             struct error *err)
{
    while (attempts->failures++ < MAX_FAILURES) {
        enum status status = wake_again(port, err);
        if (status == STATUS_OK)
            status = power_up(port, err);
        if (status == STATUS_OK || port->probe->broken)
            return status;
    }
    port->lost = true;
    return error_set(err,
                     "the chip behind %s stopped answering; it may have lost power, gone into deep "
                     "sleep or taken over the SWD pins. Check the wiring, or lower --speed",
                     port->probe->name);
}

enum status adi_port_select(struct adi_port *port, unsigned instance, struct error *err)
{
    if (instance == port->instance)
        return STATUS_OK;
    port->instance = instance;
    uint32_t identity = 0;
    enum status status = wake_target(port, port->target_id, &identity, err);
    return status == STATUS_OK && !identity ? reconnect(port, &(struct adi_attempts){0}, err)
                                            : status;
}

enum status adi_port_connect(struct adi_port *port, struct error *err)
{
    port->instance_count = 1;
    enum status status = identify(port, err);
    for (unsigned i = 0; status == STATUS_OK && i < port->instance_count; i++) {
        status = adi_port_select(port, i, err);
        if (status == STATUS_OK)
            status = power_up(port, err);
    }
    return status;
}

void adi_port_power_down(struct adi_port *port)
{
    struct error ignored;
    const struct adi_request requests[] = {{DP_SELECT, 0}, {DP_CONTROL, 0}};
    for (unsigned i = 0; i < port->instance_count && !port->lost; i++) {
        uint32_t unused;
        enum adi_outcome outcome;
        if (port->powered_by_us >> i & 1 && adi_port_select(port, i, &ignored) == STATUS_OK)
            exchange(port, requests, ARRAY_COUNT(requests), &unused, &outcome, &ignored);
    }
}

enum status adi_port_recover(struct adi_port *port, enum adi_outcome outcome, uint32_t address,
                             struct adi_attempts *attempts, struct error *err)
{
    if (outcome == ADI_WAIT)
        return wait_out_stall(port, address, attempts, err);
    if (outcome != ADI_FAULT)
        return reconnect(port, attempts, err);
    enum status status = write_dp(port, DP_ABORT, ABORT_CLEAR_ERRORS, err);
    if (status != STATUS_OK || attempts->failures++ < MAX_FAILURES)
        return status;
    return error_set(err,
                     "the chip behind %s refuses the access at 0x%08" PRIx32 "; nothing is mapped "
                     "there, or it is protected",
                     port->probe->name, address);
}
