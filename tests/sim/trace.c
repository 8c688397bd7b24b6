/* The DWT, ITM and TPIU, as far as the SWO pin (Armv7-M, C1.7, C1.8, C1.10 and appendix D4). */
#include "chip.h"

#include <string.h>

#define ITM_STIMULUS 0xe0000000U
#define ITM_TER 0xe0000e00U
#define ITM_TPR 0xe0000e40U
#define ITM_TCR 0xe0000e80U
#define ITM_LAR 0xe0000fb0U
#define ITM_LSR 0xe0000fb4U
#define DWT_CTRL 0xe0001000U
#define DWT_CYCCNT 0xe0001004U
#define DWT_PCSR 0xe000101cU
#define DWT_COMP0 0xe0001020U
#define ONE_COMPARATOR 0x10000000U
#define TPIU 0xe0040000U
#define TPIU_SSPSR 0xe0040000U
#define TPIU_CSPSR 0xe0040004U
#define TPIU_ACPR 0xe0040010U
#define TPIU_SPPR 0xe00400f0U
#define TPIU_FFCR 0xe0040304U
#define TPIU_LAR 0xe0040fb0U
#define TPIU_TYPE 0xe0040fc8U

#define DEMCR_TRCENA BIT(24)
#define CYCCNTENA BIT(0)
#define CYCTAP BIT(9)
#define PCSAMPLENA BIT(12)
#define EXCTRCENA BIT(16)
#define NOTRCPKT BIT(27)
#define ITMENA BIT(0)
#define TSENA BIT(1)
#define TXENA BIT(3)
#define FORMATTER_ON BIT(1)
#define UNLOCK_KEY 0xc5acce55U

enum {
    PROTOCOL_NRZ = 2,
    FIFO_BYTES = 16,
    BITS_PER_BYTE = 10,
    FRAMES_PER_ID = 4,
    PACKET_EXCEPTION = 0x0e,
    PACKET_SLEEP = 0x15,
    PACKET_PC = 0x17,
    PACKET_OVERFLOW = 0x70,
    PACKET_TIME = 0xc0,
    TIME_IS_LATE = 0x10,
    LONGEST_SHORT_TIME = 6,
    LONGEST_TIME = 1999999, /* The Cortex-M3 and M4 then send it unasked. */
    TIME_BYTES = 4,
};

static bool is_powered(const struct chip *chip)
{
    return chip->cpu->debug.monitor_control & DEMCR_TRCENA;
}

static uint64_t core_cycles(const struct chip *chip)
{
    return chip->cpu->now - chip->cpu->core.halted_cycles;
}

static double trace_divider(struct chip *chip)
{
    return chip->model.trace_divider ? chip->model.trace_divider(chip) : 1;
}

static uint64_t byte_cycles(struct chip *chip)
{
    double divider = trace_divider(chip) > 0 ? trace_divider(chip) : 1;
    return (uint64_t)(BITS_PER_BYTE * (chip->cpu->trace.prescaler + 1) * divider + 0.5);
}

static bool has_wrong_baud(struct chip *chip)
{
    double ratio = (double)(byte_cycles(chip) * chip->probe.swo_baud) / BITS_PER_BYTE /
                   (double)chip->set.cpu_hz;
    return chip->set.cpu_hz && chip->probe.swo_on && (ratio < 0.95 || ratio > 1.05);
}

static void put_on_wire(struct chip *chip, const uint8_t *bytes, size_t size)
{
    struct trace *trace = &chip->cpu->trace;
    if (trace->protocol != PROTOCOL_NRZ || trace_divider(chip) == 0 ||
        size > sizeof trace->wire - trace->wire_used)
        return;
    for (size_t i = 0; i < size; i++)
        trace->wire[trace->wire_used++] =
            has_wrong_baud(chip) ? (uint8_t)random_next(&chip->random) : bytes[i];
}

/* Like the chip of the real capture, the formatter sends no sync, and repeats the ID. */
static void format_byte(struct chip *chip, uint8_t byte)
{
    struct trace *trace = &chip->cpu->trace;
    if (trace->frame_used == 0) {
        trace->frame[15] = 0;
        if (trace->frames++ % FRAMES_PER_ID == 0)
            trace->frame[trace->frame_used++] = (uint8_t)((trace->itm_control >> 16) << 1 | 1);
    }
    size_t at = trace->frame_used++;
    trace->frame[at] = at % 2 ? byte : byte & 0xfe;
    if (at % 2 == 0)
        trace->frame[15] |= (uint8_t)((byte & 1) << at / 2);
    if (trace->frame_used == 15) {
        put_on_wire(chip, trace->frame, sizeof trace->frame);
        trace->frame_used = 0;
    }
}

static void transmit(struct chip *chip, uint8_t byte)
{
    struct trace *trace = &chip->cpu->trace;
    if (trace->wire_free_at < chip->cpu->now)
        trace->wire_free_at = chip->cpu->now;
    trace->wire_free_at += byte_cycles(chip);
    if (trace->formatter & FORMATTER_ON)
        format_byte(chip, byte);
    else
        put_on_wire(chip, &byte, 1);
}

/* The cycle from which the FIFO has room for so many bytes. */
static uint64_t room_at(struct chip *chip, size_t size)
{
    uint64_t queued = (FIFO_BYTES - size) * byte_cycles(chip);
    return chip->cpu->trace.wire_free_at > queued ? chip->cpu->trace.wire_free_at - queued : 0;
}

static bool has_room(struct chip *chip, size_t size)
{
    return room_at(chip, size) <= chip->cpu->now;
}

static bool is_sending(const struct chip *chip)
{
    return is_powered(chip) && chip->cpu->trace.itm_control & ITMENA && chip->set.trace;
}

static bool is_stamping(const struct chip *chip)
{
    return is_sending(chip) && chip->cpu->trace.itm_control & TSENA;
}

/* The core's cycles to a tick of the timestamps: 1, 4, 16 or 64. */
static uint64_t tick_cycles(const struct trace *trace)
{
    return UINT64_C(1) << 2 * (trace->itm_control >> 8 & 3);
}

/* A local timestamp follows all packets of one cycle, and gives the ticks since the last. */
static void send_time(struct chip *chip)
{
    struct trace *trace = &chip->cpu->trace;
    trace->stamp_is_late |= !has_room(chip, TIME_BYTES);
    if (!has_room(chip, TIME_BYTES))
        return;
    uint64_t cycle = trace->stamp_due && !trace->stamp_is_late ? trace->stamp_due : chip->cpu->now;
    uint64_t ticks = (cycle - trace->stamped_at) / tick_cycles(trace);
    trace->stamped_at += ticks * tick_cycles(trace);
    trace->stamp_due = 0;
    if (ticks && ticks <= LONGEST_SHORT_TIME && !trace->stamp_is_late) {
        transmit(chip, (uint8_t)(ticks << 4));
        return;
    }
    transmit(chip, PACKET_TIME | (trace->stamp_is_late ? TIME_IS_LATE : 0));
    trace->stamp_is_late = false;
    do
        transmit(chip, (uint8_t)((ticks & 0x7f) | (ticks > 0x7f ? 0x80 : 0)));
    while (ticks >>= 7);
}

static uint64_t next_time_event(struct chip *chip)
{
    const struct trace *trace = &chip->cpu->trace;
    if (!is_stamping(chip))
        return NEVER;
    if (trace->stamp_is_late)
        return room_at(chip, TIME_BYTES);
    return trace->stamp_due ? trace->stamp_due + 1
                            : trace->stamped_at + LONGEST_TIME * tick_cycles(trace);
}

static bool send_packet(struct chip *chip, uint8_t header, uint32_t payload, size_t size)
{
    struct trace *trace = &chip->cpu->trace;
    if (!is_sending(chip))
        return false;
    if (next_time_event(chip) <= chip->cpu->now)
        send_time(chip);
    if (!has_room(chip, size + 1 + trace->overflowed)) {
        trace->overflowed = true;
        return false;
    }
    if (trace->overflowed) {
        transmit(chip, PACKET_OVERFLOW);
        trace->overflowed = false;
        chip->count.swo_overflows++;
    }
    transmit(chip, header);
    for (size_t i = 0; i < size; i++)
        transmit(chip, (uint8_t)(payload >> 8 * i));
    trace->stamp_due = is_stamping(chip) ? chip->cpu->now : 0;
    return true;
}

static uint64_t sample_period(const struct trace *trace)
{
    return (uint64_t)((trace->dwt_control >> 1 & 15) + 1) *
           (trace->dwt_control & CYCTAP ? 1024 : 64);
}

static uint64_t next_sample_event(const struct chip *chip)
{
    const uint32_t needed = CYCCNTENA | PCSAMPLENA;
    bool sampling = is_powered(chip) && (chip->cpu->trace.dwt_control & needed) == needed;
    return sampling && !chip->cpu->core.halted
               ? chip->cpu->trace.next_sample + chip->cpu->core.halted_cycles
               : NEVER;
}

uint64_t trace_next_event(struct chip *chip)
{
    return next_sample_event(chip) < next_time_event(chip) ? next_sample_event(chip)
                                                           : next_time_event(chip);
}

void trace_update(struct chip *chip)
{
    struct trace *trace = &chip->cpu->trace;
    if (next_time_event(chip) <= chip->cpu->now)
        send_time(chip);
    if (next_sample_event(chip) > chip->cpu->now)
        return;
    while (trace->next_sample <= core_cycles(chip))
        trace->next_sample += sample_period(trace);
    if (trace->itm_control & TXENA)
        chip->count.swo_samples += chip->cpu->core.asleep
                                       ? send_packet(chip, PACKET_SLEEP, 0, 1)
                                       : send_packet(chip, PACKET_PC, chip->cpu->core.pc, 4);
}

void trace_exception(struct chip *chip, unsigned exception, unsigned function)
{
    if (chip->cpu->trace.dwt_control & EXCTRCENA && chip->cpu->trace.itm_control & TXENA)
        send_packet(chip, PACKET_EXCEPTION, exception | function << 12, 2);
}

size_t trace_collect(struct chip *chip, uint8_t *to, size_t most)
{
    struct trace *trace = &chip->cpus[0].trace;
    size_t size = trace->wire_used < most ? trace->wire_used : most;
    memcpy(to, trace->wire, size);
    trace->wire_used -= size;
    memmove(trace->wire, trace->wire + size, trace->wire_used);
    return size;
}

/* Asleep, the last instruction that ran is the WFI. */
static uint32_t read_pcsr(struct chip *chip)
{
    chip->count.pcsr_reads++;
    if (!chip->set.pcsr || !is_powered(chip))
        return 0;
    if (chip->cpu->core.halted)
        return UINT32_MAX;
    return chip->cpu->core.asleep ? chip->cpu->core.last_pc : chip->cpu->core.pc;
}

static uint32_t counted_cycles(const struct chip *chip)
{
    return chip->cpu->trace.dwt_control & CYCCNTENA ? (uint32_t)core_cycles(chip) : 0;
}

/* The registers that simply hold what was written. */
static uint32_t *plain_register(struct trace *trace, uint32_t address)
{
    switch (address) {
    case DWT_COMP0:
        return &trace->comparator;
    case ITM_TER:
        return &trace->itm_enable;
    case ITM_TPR:
        return &trace->itm_privilege;
    case ITM_TCR:
        return &trace->itm_control;
    case TPIU_CSPSR:
        return &trace->port_size;
    case TPIU_ACPR:
        return &trace->prescaler;
    case TPIU_SPPR:
        return &trace->protocol;
    case TPIU_FFCR:
        return &trace->formatter;
    default:
        return NULL;
    }
}

/* A chip with an SWO unit elsewhere has nothing where the TPIU usually is. */
static uint32_t usual_address(const struct chip *chip, uint32_t address)
{
    if (!chip->model.swo_unit)
        return address;
    if (address - TPIU < 0x1000)
        return UINT32_MAX;
    return address - chip->model.swo_unit < 0x1000 ? TPIU + address % 0x1000 : address;
}

uint32_t trace_read(struct chip *chip, uint32_t address)
{
    address = usual_address(chip, address);
    struct trace *trace = &chip->cpu->trace;
    if (plain_register(trace, address))
        return *plain_register(trace, address);
    switch (address) {
    case ITM_LSR:
        return trace->itm_unlocked ? 1 : 3;
    case DWT_CTRL:
        return trace->dwt_control | ONE_COMPARATOR | (chip->set.trace ? 0 : NOTRCPKT);
    case DWT_CYCCNT:
        return counted_cycles(chip) + trace->cycle_offset;
    case DWT_PCSR:
        return read_pcsr(chip);
    case TPIU_SSPSR:
        return 0xb;
    case TPIU_TYPE:
        return 0xca1;
    default:
        return address - ITM_STIMULUS < 0x80 && has_room(chip, 6);
    }
}

static void write_dwt_control(struct chip *chip, uint32_t value)
{
    struct trace *trace = &chip->cpu->trace;
    uint32_t cycles = trace_read(chip, DWT_CYCCNT);
    trace->dwt_control = value & (chip->set.trace ? 0x7f1fffU : 0);
    trace->cycle_offset = cycles - counted_cycles(chip);
    trace->next_sample = core_cycles(chip) + sample_period(trace);
}

void trace_write(struct chip *chip, uint32_t address, uint32_t value, unsigned size)
{
    struct trace *trace = &chip->cpu->trace;
    address = usual_address(chip, address);
    unsigned port = (address - ITM_STIMULUS) / 4;
    bool is_unlocked =
        address < DWT_CTRL ? trace->itm_unlocked : trace->swo_unlocked || !chip->model.swo_unit;
    if (address == ITM_TCR && !is_stamping(chip))
        trace->stamped_at = chip->cpu->now;
    if (address == TPIU_LAR)
        trace->swo_unlocked = value == UNLOCK_KEY;
    else if (address == ITM_LAR)
        trace->itm_unlocked = value == UNLOCK_KEY;
    else if (port < 32 && trace->itm_enable & BIT(port))
        send_packet(chip, (uint8_t)(port << 3 | (size == 4 ? 3 : size)), value, size);
    else if (address == DWT_CTRL && is_powered(chip))
        write_dwt_control(chip, value);
    else if (address == DWT_CYCCNT)
        trace->cycle_offset = value - counted_cycles(chip);
    else if (plain_register(trace, address) && (is_unlocked || address == DWT_COMP0))
        *plain_register(trace, address) = value;
}
