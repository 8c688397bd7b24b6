/* Serial Wire Debug (ADIv5, B4), a transaction at a time, with the clocks that each takes. */
#include "port.h"

enum {
    LINE_RESET_CLOCKS = 50,
    JTAG_TO_SWD = 0xe79e,
    SWD_TO_JTAG = 0xe73c,
    REFUSED_CLOCKS = 13, /* Request, turnaround, acknowledgement, turnaround. */
    TRANSACTION_CLOCKS = 46,
    REQUEST_TARGETSEL = 0x99,
    RESCUE_INSTANCE = 15,
};

/* The 128 bits of the selection alert, then four zeros and the activation code of SWD. */
static bool ends_with_wake_up(const uint64_t *history)
{
    return history[0] >> 52 == 0x1a0 &&
           (history[0] << 12 | history[1] >> 52) == UINT64_C(0x19bc0ea2e3ddafe9) &&
           (history[1] << 12 | history[2] >> 52) == UINT64_C(0x86852d956209f392);
}

/* A port that is not the one named, or is too old to have a name, waits for a line reset. */
static void select_target(struct chip *chip, uint32_t name)
{
    unsigned instance = name >> 28;
    bool exists =
        instance == 0 || (chip->model.multidrop && (instance == 1 || instance == RESCUE_INSTANCE));
    if (exists && port_version(chip) >= 2 && (name ^ chip->set.targetid) << 36 == 0)
        chip->port = &chip->ports[instance == RESCUE_INSTANCE ? MAX_CORES : instance];
    else
        chip->probe.wire = WIRE_SWITCHED;
    chip->probe.ones = 0;
    chip->probe.selected = true;
}

/* TARGETSEL counts only as the first packet after a line reset and its idle clocks. */
static void look_for_selection(struct chip *chip, bool bit)
{
    struct probe *probe = &chip->probe;
    bool starts = bit && probe->history[0] >> 61 == 4;
    if (!probe->may_select || (!probe->packet_bits && !starts) ||
        ++probe->packet_bits < TRANSACTION_CLOCKS)
        return;
    uint64_t packet = probe->history[0] >> (64 - TRANSACTION_CLOCKS);
    probe->may_select = false;
    if ((packet & 0xff) == REQUEST_TARGETSEL && !__builtin_parityll(packet >> REFUSED_CLOCKS))
        select_target(chip, (uint32_t)(packet >> REFUSED_CLOCKS));
}

static void reset_line(struct chip *chip)
{
    struct probe *probe = &chip->probe;
    probe->wire = WIRE_RESET;
    probe->may_select = true;
    probe->selected = false;
    probe->packet_bits = 0;
    chip->port = &chip->ports[chip->model.multidrop ? MAX_CORES : 0];
    /* Of the rest of SELECT, nothing is promised. */
    for (size_t i = 0; i <= MAX_CORES && port_version(chip) >= 2; i++)
        chip->ports[i].select = 0x7f0000e0;
}

/* The port starts as JTAG. It needs the switch, a line reset and a read of DPIDR, in that order. */
void swd_send_bit(struct chip *chip, bool bit)
{
    struct probe *probe = &chip->probe;
    uint64_t *history = probe->history;
    const uint64_t ones = (UINT64_C(1) << 48) - 1;
    port_clock(chip, 1);
    history[2] = history[2] >> 1 | history[1] << 63;
    history[1] = history[1] >> 1 | history[0] << 63;
    history[0] = history[0] >> 1 | (uint64_t)bit << 63;
    probe->ones = bit ? probe->ones + 1 : 0;
    if (chip->set.dormant ? ends_with_wake_up(history)
                          : history[0] == ((uint64_t)JTAG_TO_SWD << 48 | ones))
        probe->wire = WIRE_SWITCHED;
    else if (history[0] == ((uint64_t)SWD_TO_JTAG << 48 | ones))
        probe->wire = WIRE_JTAG;
    else if (probe->ones >= LINE_RESET_CLOCKS && probe->wire != WIRE_JTAG)
        reset_line(chip);
    else if (probe->wire == WIRE_RESET)
        look_for_selection(chip, bit);
}

static enum ack acknowledge(struct chip *chip, bool is_ap, bool read, unsigned address)
{
    struct probe *probe = &chip->probe;
    bool reads_identity = !is_ap && read && address == DP_IDENTITY;
    bool is_mute = chip->model.multidrop && !probe->selected && !chip->set.rescue_answers;
    if (probe->wire == WIRE_RESET && probe->ones == 0 && reads_identity && !is_mute)
        probe->wire = WIRE_ACTIVE;
    if (probe->wire == WIRE_ACTIVE && is_ap && port_one_in(chip, chip->set.glitch_every)) {
        probe->wire = WIRE_SWITCHED;
        chip->count.glitches++;
    }
    if (probe->wire != WIRE_ACTIVE || !chip->set.dpidr)
        return ACK_NONE;
    if (!is_ap && (address == DP_IDENTITY || (read && address == DP_CONTROL)))
        return ACK_OK;
    if (port_has_error(chip))
        return ACK_FAULT;
    return (is_ap || address == DP_READ_BUFFER) && port_waits(chip) ? ACK_WAIT : ACK_OK;
}

enum ack swd_transact(struct chip *chip, unsigned request, uint32_t *data)
{
    bool is_ap = request & 1;
    bool read = request & 2;
    unsigned address = request & 12;
    enum ack ack = acknowledge(chip, is_ap, read, address);
    port_clock(chip, ack == ACK_OK ? TRANSACTION_CLOCKS + chip->probe.idle_cycles : REFUSED_CLOCKS);
    if (ack != ACK_OK)
        return ack;
    if (is_ap && read) {
        *data = chip->port->read_buffer;
        chip->port->read_buffer = port_access_ap(chip, address, true, 0);
    } else if (is_ap) {
        port_access_ap(chip, address, false, *data);
    } else if (read) {
        *data = port_read_dp(chip, address);
    } else {
        port_write_dp(chip, address, *data);
    }
    return ACK_OK;
}
