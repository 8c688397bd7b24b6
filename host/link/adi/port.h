/*
 * The chip's debug port over SWD (Arm Debug Interface v5 and v6, B2 and B4), and its recovery from
 * errors.
 */
#ifndef ADI_PORT_H
#define ADI_PORT_H

#include "link/adi/probe.h"

/*
 * An access port is known by its base: under ADIv5 its number in the top byte, and under ADIv6 the
 * address of its registers. A request's code holds bits 3:2 of an address, and SELECT the rest.
 */
enum adi_register {
    DP_SELECT = 0x08,
    AP_CSW = 0x00,
    AP_TAR = 0x04,
    AP_DRW = 0x0c,
    AP_BANKED = 0x10, /* Four registers: the words of the 16-byte block that TAR points into. */
    AP_IDR = 0xfc,
};

struct adi_port {
    struct adi_probe *probe;
    bool is_adiv6;
    /* With multidrop SWD, a chip has several debug ports on the wire, and one is selected. */
    uint32_t target_id; /* 0 without. */
    unsigned instance_count;
    unsigned instance;
    unsigned powered_by_us; /* A bit for each instance. */
    bool lost;              /* The chip stopped answering, and could not be reached again. */
};

/* Switches the chip to SWD and powers its debug logic. It neither resets nor halts a core. */
enum status adi_port_connect(struct adi_port *port, struct error *err);
/* Turns to another of the chip's debug ports. SELECT is unknown afterwards. */
enum status adi_port_select(struct adi_port *port, unsigned instance, struct error *err);
/* Withdraws the requests for debug power that were ours. */
void adi_port_power_down(struct adi_port *port);

/* Reads an access port's register, and leaves SELECT changed. One that fails reads as 0. */
enum status adi_port_read_ap(struct adi_port *port, uint32_t address, uint32_t *value,
                             struct error *err);
/* Under ADIv6, the address of the root ROM table or of the only access port. */
enum status adi_port_read_root(struct adi_port *port, uint32_t *address, struct error *err);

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
