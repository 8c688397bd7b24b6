#include "link/adi/port.h"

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
    DP_TARGET = 0x04,
    BANK_TARGET = 2,
    TARGET_PART_MASK = 0x0fffffff,
    TARGET_RP2040 = 0x01002927,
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

/* Both end with a line reset and idle clocks. */
static const uint8_t leave_jtag[] = {LINE_RESET, 0x9e, 0xe7, LINE_RESET, 0};
static const uint8_t leave_dormant[] = {
    /* A port that is in JTAG, and lacks the old switch, must first be made dormant. */
    0xff, 0x75, 0x77, 0x77, 0x67, 0xff,
    /* The selection alert, four low clocks, and SWD's activation code. */
    0x92, 0xf3, 0x09, 0x62, 0x95, 0x2d, 0x85, 0x86, 0xe9, 0xaf, 0xdd, 0xe3, 0xa2, 0x0e, 0xbc, 0x19,
    0xa0, 0xf1, LINE_RESET, 0};

/* Runs requests of which the last alone may be a read. */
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
    const struct adi_request request = {ADI_READ | DP_IDENTITY};
    enum adi_outcome outcome;
    enum status status = port->probe->operations->send_sequence(port->probe, sequence, size, err);
    return status == STATUS_OK ? exchange(port, &request, 1, identity, &outcome, err) : status;
}

/* Its three ports share the wire, and a request for power to one of them resets the chip. */
static enum status refuse_rp2040(struct adi_port *port, struct error *err)
{
    const struct adi_request requests[] = {
        {DP_ABORT, ABORT_CLEAR_ERRORS}, {DP_SELECT, BANK_TARGET}, {ADI_READ | DP_TARGET}};
    uint32_t target;
    enum adi_outcome outcome;
    enum status status = exchange(port, requests, ARRAY_COUNT(requests), &target, &outcome, err);
    if (status == STATUS_OK && (target & TARGET_PART_MASK) == TARGET_RP2040)
        return error_set(err,
                         "the chip behind %s is an RP2040, whose multidrop SWD %s cannot "
                         "drive; use --openocd",
                         port->probe->name, port->probe->option);
    return status;
}

static enum status identify(struct adi_port *port, struct error *err)
{
    const char *name = port->probe->name;
    uint32_t identity = 0;
    enum status status = wake(port, leave_jtag, sizeof leave_jtag, &identity, err);
    if (status == STATUS_OK && !identity)
        status = wake(port, leave_dormant, sizeof leave_dormant, &identity, err);
    if (status != STATUS_OK)
        return status;
    if (!identity)
        return error_set(err,
                         "no chip answers %s over SWD; check its power and wiring, or lower "
                         "--speed. A chip that needs JTAG or multidrop SWD (RP2040) is out of "
                         "reach of %s: use --openocd",
                         name, port->probe->option);
    uint32_t version = identity >> VERSION_SHIFT & 0xf;
    if (version >= FIRST_ADIV6_VERSION)
        return error_set(err,
                         "the chip behind %s has an ADIv6 debug port (DPIDR 0x%08" PRIx32
                         "), as the RP2350 has, which %s cannot drive; use --openocd or --gdb",
                         name, identity, port->probe->option);
    return version == MULTIDROP_VERSION ? refuse_rp2040(port, err) : STATUS_OK;
}

static enum status power_up(struct adi_port *port, bool *was_powered, struct error *err)
{
    const struct adi_request clear[] = {
        {DP_ABORT, ABORT_CLEAR_ERRORS}, {DP_SELECT, 0}, {ADI_READ | DP_CONTROL}};
    const struct adi_request request[] = {{DP_CONTROL, POWER_REQUESTS}, {ADI_READ | DP_CONTROL}};
    uint32_t control;
    enum adi_outcome outcome;
    enum status status = exchange(port, clear, ARRAY_COUNT(clear), &control, &outcome, err);
    *was_powered = control & POWER_REQUESTS;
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

enum status adi_port_connect(struct adi_port *port, struct error *err)
{
    port->was_powered = true;
    enum status status = identify(port, err);
    return status == STATUS_OK ? power_up(port, &port->was_powered, err) : status;
}

static enum status write_dp(struct adi_port *port, uint8_t address, uint32_t value,
                            struct error *err)
{
    uint32_t unused;
    enum adi_outcome outcome;
    return exchange(port, &(struct adi_request){address, value}, 1, &unused, &outcome, err);
}

void adi_port_power_down(struct adi_port *port)
{
    struct error ignored;
    if (!port->was_powered && !port->lost)
        write_dp(port, DP_CONTROL, 0, &ignored);
}

enum status adi_port_read_ap(struct adi_port *port, unsigned ap, enum adi_register address,
                             uint32_t *value, struct error *err)
{
    const struct adi_request requests[] = {
        {DP_SELECT, (uint32_t)ap << SELECT_AP_SHIFT | (address & AP_BANK_MASK)},
        {(uint8_t)(ADI_AP | ADI_READ | (address & AP_OFFSET_MASK))}};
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
        bool was_powered;
        enum status status = identify(port, err);
        if (status == STATUS_OK)
            status = power_up(port, &was_powered, err);
        if (status == STATUS_OK || port->probe->broken)
            return status;
    }
    port->lost = true;
    return error_set(err,
                     "the chip behind %s stopped answering; it may have lost power, gone into deep "
                     "sleep or taken over the SWD pins. Check the wiring, or lower --speed",
                     port->probe->name);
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
