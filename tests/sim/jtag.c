/* A JTAG debug port (ADIv5, B3) behind OpenOCD's remote_bitbang protocol. */
#include "port.h"

enum state {
    RESET,
    IDLE,
    SELECT_DR,
    CAPTURE_DR,
    SHIFT_DR,
    EXIT1_DR,
    PAUSE_DR,
    EXIT2_DR,
    UPDATE_DR,
    SELECT_IR,
    CAPTURE_IR,
    SHIFT_IR,
    EXIT1_IR,
    PAUSE_IR,
    EXIT2_IR,
    UPDATE_IR,
};

/* By state, for TMS low and high. */
static const uint8_t next_state[16][2] = {
    {IDLE, RESET},         {IDLE, SELECT_DR},     {CAPTURE_DR, SELECT_IR}, {SHIFT_DR, EXIT1_DR},
    {SHIFT_DR, EXIT1_DR},  {PAUSE_DR, UPDATE_DR}, {PAUSE_DR, EXIT2_DR},    {SHIFT_DR, UPDATE_DR},
    {IDLE, SELECT_DR},     {CAPTURE_IR, RESET},   {SHIFT_IR, EXIT1_IR},    {SHIFT_IR, EXIT1_IR},
    {PAUSE_IR, UPDATE_IR}, {PAUSE_IR, EXIT2_IR},  {SHIFT_IR, UPDATE_IR},   {IDLE, SELECT_DR},
};

enum {
    IR_ABORT = 0x8,
    IR_DPACC = 0xa,
    IR_APACC = 0xb,
    IR_IDCODE = 0xe,
    JTAG_WAIT = 1,
    JTAG_OK = 2,
    ACCESS_BITS = 35,
};

#define IDCODE 0x4ba00477U

static void capture_data(struct chip *chip)
{
    struct tap *tap = &chip->tap;
    bool is_access = tap->instruction == IR_DPACC || tap->instruction == IR_APACC;
    tap->waited = tap->instruction == IR_APACC && port_waits(chip);
    if (is_access || tap->instruction == IR_ABORT) {
        tap->shift = (uint64_t)tap->result << 3 | (tap->waited ? JTAG_WAIT : JTAG_OK);
        tap->length = ACCESS_BITS;
    } else {
        tap->shift = tap->instruction == IR_IDCODE ? IDCODE : 0;
        tap->length = tap->instruction == IR_IDCODE ? 32 : 1;
    }
}

static void update_data(struct chip *chip)
{
    struct tap *tap = &chip->tap;
    bool read = tap->shift & 1;
    unsigned address = (unsigned)(tap->shift & 6) << 1;
    uint32_t value = (uint32_t)(tap->shift >> 3);
    if (tap->waited)
        return;
    if (tap->instruction == IR_APACC && !port_has_error(chip)) {
        tap->result = port_access_ap(chip, address, read, value);
    } else if (tap->instruction == IR_DPACC && read) {
        tap->result = address == DP_READ_BUFFER ? 0 : port_read_dp(chip, address);
    } else if (tap->instruction == IR_DPACC && address != DP_IDENTITY) {
        port_write_dp(chip, address, value);
        if (address == DP_CONTROL)
            chip->port->control &= ~(value & (DP_STICKY_ERROR | DP_STICKY_OVERRUN));
    }
}

static void rising_edge(struct chip *chip, bool tms, bool tdi)
{
    struct tap *tap = &chip->tap;
    port_clock(chip, 1);
    if (tap->state == CAPTURE_DR) {
        capture_data(chip);
    } else if (tap->state == CAPTURE_IR) {
        tap->shift = 1;
        tap->length = 4;
    } else if (tap->state == SHIFT_DR || tap->state == SHIFT_IR) {
        tap->shift = tap->shift >> 1 | (uint64_t)tdi << (tap->length - 1);
    }
    tap->state = next_state[tap->state][tms];
    if (tap->state == RESET)
        tap->instruction = IR_IDCODE;
    else if (tap->state == UPDATE_IR)
        tap->instruction = (uint32_t)tap->shift;
    else if (tap->state == UPDATE_DR)
        update_data(chip);
}

char jtag_bitbang(struct chip *chip, char request)
{
    if (request >= '0' && request <= '7') {
        bool clock = request & 4;
        if (clock && !chip->tap.clock)
            rising_edge(chip, request & 2, request & 1);
        chip->tap.clock = clock;
    } else if (request == 's' || request == 'u') {
        core_reset(chip);
    }
    if (request != 'R')
        return 0;
    return chip->tap.shift & 1 ? '1' : '0';
}
