/* The chip's debug port over SWD (Arm Debug Interface v5, B2 and B4), and its recovery from errors.
 */
#ifndef LINK_ADI_PORT_H
#define LINK_ADI_PORT_H

#include "link/adi/probe.h"

/* A request's code holds only bits 3:2 of an address; SELECT holds the bank, bits 7:4. */
enum adi_register {
    DP_SELECT = 0x08,
    AP_CSW = 0x00,
    AP_TAR = 0x04,
    AP_DRW = 0x0c,
    AP_BANKED = 0x10, /* Four registers: the words of the 16-byte block that TAR points into. */
    AP_IDR = 0xfc,
    AP_BANK_MASK = 0xf0,
    AP_OFFSET_MASK = 0x0c,
    SELECT_AP_SHIFT = 24,
};

struct adi_port {
    struct adi_probe *probe;
    bool was_powered;
    bool lost; /* The chip stopped answering, and could not be reached again. */
};

/* Switches the chip to SWD and powers its debug logic. It neither resets nor halts the core. */
enum status adi_port_connect(struct adi_port *port, struct error *err);
/* Withdraws the request for debug power, if it was ours. */
void adi_port_power_down(struct adi_port *port);

/* Reads a register of an access port, and leaves SELECT changed. One that fails reads as 0. */
enum status adi_port_read_ap(struct adi_port *port, unsigned ap, enum adi_register address,
                             uint32_t *value, struct error *err);

/* The failures of one access so far. All zeros at first, and again after any progress. */
struct adi_attempts {
    unsigned failures;
    double waiting_since;
};

/*
 * After a failed access to `address`, makes the port usable again. STATUS_OK means: try again.
 * Every register of the port and the access port may have changed.
 */
enum status adi_port_recover(struct adi_port *port, enum adi_outcome outcome, uint32_t address,
                             struct adi_attempts *attempts, struct error *err);

#endif
