/* Armv7-M Architecture Reference Manual: the ITM in C1.7, the DWT in C1.8, the TPIU in C1.10. */
#include "capture/samplers/swo_setup.h"

#include "base/text.h"
#include "link/cortex_m.h"

#include <math.h>

#define ITM UINT32_C(0xe0000000)
#define ITM_TCR UINT32_C(0xe0000e80)
#define TPIU UINT32_C(0xe0040000)
#define UNLOCK_KEY UINT32_C(0xc5acce55)

/* The rest is left for the firmware's own trace, and for bursts. */
#define WIRE_SHARE 0.6
/* An interrupt sends a burst, which may overflow where a sample is still on its way. */
#define WIRE_SHARE_WITH_INTERRUPTS 0.2
#define BAUD_TOLERANCE 0.03
/* Where the trace clock is unknown: a core at 600 MHz, and trace at 132. */
#define CAUTIOUS_DIVIDER 4.6

enum {
    DWT_CYCCNTENA = 1 << 0,
    DWT_POSTPRESET_SHIFT = 1,
    DWT_POSTPRESET = 0xf << DWT_POSTPRESET_SHIFT,
    DWT_CYCTAP = 1 << 9,
    DWT_PCSAMPLENA = 1 << 12,
    DWT_EXCTRCENA = 1 << 16,
    DWT_CYCEVTENA = 1 << 22,
    DWT_NOCYCCNT = 1 << 25,
    DWT_NOTRCPKT = 1 << 27,
    SHORT_TAP_CYCLES = 64,
    LONG_TAP_CYCLES = 1024,

    ITM_ITMENA = 1 << 0,
    ITM_TSENA = 1 << 1,
    ITM_TXENA = 1 << 3,
    ITM_SWOENA = 1 << 4, /* Timestamps count the pin's clock. */
    ITM_PRESCALE_SHIFT = 8,
    ITM_PRESCALE = 3 << ITM_PRESCALE_SHIFT,
    ITM_BUS_ID = 0x7f << 16,
    ITM_FIRST_BUS_ID = 1 << 16,

    TPIU_ACPR = 0x010,
    TPIU_SPPR = 0x0f0,
    TPIU_FFCR = 0x304,
    LOCK_ACCESS = 0xfb0, /* In every unit. */
    ACPR_MASK = 0x1fff,
    SPPR_MASK = 3,
    SPPR_UART = 2,
    FFCR_FORMATTER = 1 << 1,
    BITS_A_SAMPLE = 50,
    BITS_A_TIMED_SAMPLE = 80,
    LONGEST_PERIOD = 16 * LONG_TAP_CYCLES,

    CPUID_PART = 0xfff << 4,
    CPUID_CORTEX_M7 = 0xc27 << 4,
    CPUID_ARCHITECTURE = 0xf << 16, /* All ones on Armv7-M and Armv8-M Mainline. */
};

/* The way from the core to the pin. Each clock is 0 where unknown. */
struct pin {
    const char *chip_name;
    struct chip_swo chip;
    double cpu_hz, trace_hz;
    double divider; /* The one by the other, which may be known where they are not. */
    double bit_cycles;
};

bool swo_core_can_trace(struct target *target, struct error *why)
{
    const struct chip_family *family = target->chip.family;
    if (family && family->swo.is_absent) {
        error_write(why, "the %s has no SWO pin", family->name);
        return false;
    }
    uint32_t cpuid = 0, control = 0;
    if (target_change_word(target, CORTEX_M_DEMCR, DEMCR_TRCENA, DEMCR_TRCENA, why) != STATUS_OK ||
        link_read_word(target->link, CORTEX_M_CPUID, &cpuid, why) != STATUS_OK ||
        link_read_word(target->link, CORTEX_M_DWT_CTRL, &control, why) != STATUS_OK)
        return false;
    if ((cpuid & CPUID_ARCHITECTURE) == CPUID_ARCHITECTURE &&
        !(control & (DWT_NOTRCPKT | DWT_NOCYCCNT)))
        return true;
    error_write(why, "this core's DWT sends no trace, as on every Cortex-M0, M0+ and M23");
    return false;
}

static enum status unlock(struct target *target, uint32_t unit, struct error *err)
{
    return link_write_word(target->link, unit + LOCK_ACCESS, UNLOCK_KEY, err);
}

static enum status find_chip(struct target *target, struct pin *pin, struct error *err)
{
    const struct chip_family *family = target->chip.family;
    enum status status = family ? STATUS_OK : chip_identify(target->link, &family, err);
    if (family)
        *pin = (struct pin){family->name, family->swo};
    if (!pin->chip.unit)
        pin->chip.unit = TPIU;
    return status;
}

static enum status route_to_pin(struct target *target, const struct chip_swo *chip,
                                struct error *err)
{
    const struct chip_bits *route = &chip->route;
    enum status status = STATUS_OK;
    if (route->address)
        status = target_change_word(target, route->address, route->mask,
                                    route->value ? route->value : route->mask, err);
    if (status != STATUS_OK || !chip->funnel)
        return status;
    uint32_t cpuid = 0;
    status = link_read_word(target->link, CORTEX_M_CPUID, &cpuid, err);
    if (status == STATUS_OK)
        status = unlock(target, chip->funnel, err);
    uint32_t input = (cpuid & CPUID_PART) == CPUID_CORTEX_M7 ? 1 : 2;
    return status == STATUS_OK ? target_change_word(target, chip->funnel, 3, input, err) : status;
}

static enum status find_clocks(struct sampling *sampling, struct pin *pin, struct error *err)
{
    pin->cpu_hz = (double)sampling->settings->cpu_hz;
    pin->trace_hz = (double)sampling->settings->trace_hz;
    pin->divider = 1;
    if (pin->chip.read_divider &&
        pin->chip.read_divider(sampling->target->link, &pin->divider, err) != STATUS_OK)
        return STATUS_FAILED;
    if (pin->trace_hz == 0 && pin->divider > 0)
        pin->trace_hz = pin->cpu_hz / pin->divider;
    if (pin->trace_hz == 0 && pin->cpu_hz > 0 && pin->chip.usual_trace_hz) {
        pin->trace_hz = pin->chip.usual_trace_hz;
        sink_notice(
            sampling->sink,
            "taking the trace clock of the %s to be %s Hz, as is usual; --trace-hz gives another",
            pin->chip_name, text_count(pin->chip.usual_trace_hz).text);
    }
    if (pin->cpu_hz > 0 && pin->trace_hz > 0)
        pin->divider = pin->cpu_hz / pin->trace_hz;
    return STATUS_OK;
}

static enum status set_baud(struct target *target, const struct pin *pin, unsigned baud,
                            struct error *err)
{
    if (pin->trace_hz == 0)
        return error_set(err, "on the %s, SWO has a clock of its own; give it with --trace-hz",
                         pin->chip_name);
    double divisor = round(pin->trace_hz / baud);
    if (divisor < 1 || divisor > ACPR_MASK + 1 ||
        fabs(pin->trace_hz / divisor / baud - 1) > BAUD_TOLERANCE)
        return error_set(err,
                         "a trace clock of %s Hz cannot send SWO at %s baud; choose a --baud that "
                         "divides it, by %d at most",
                         text_count((uint64_t)pin->trace_hz).text, text_count(baud).text,
                         ACPR_MASK + 1);
    uint32_t unit = pin->chip.unit;
    enum status status = unlock(target, unit, err);
    if (status == STATUS_OK)
        status =
            target_change_word(target, unit + TPIU_ACPR, ACPR_MASK, (uint32_t)divisor - 1, err);
    if (status == STATUS_OK)
        status = target_change_word(target, unit + TPIU_SPPR, SPPR_MASK, SPPR_UART, err);
    /* The unit behind a funnel is no whole TPIU, and has no formatter. */
    return status == STATUS_OK && !pin->chip.funnel
               ? target_change_word(target, unit + TPIU_FFCR, FFCR_FORMATTER, 0, err)
               : status;
}

static enum status check_pin(struct target *target, const struct pin *pin, struct error *err)
{
    uint32_t protocol;
    enum status status = link_read_word(target->link, pin->chip.unit + TPIU_SPPR, &protocol, err);
    if (status == STATUS_OK && (protocol & SPPR_MASK) != SPPR_UART)
        return error_set(err, "the chip's SWO pin is not set up as a UART; give the core's clock "
                              "with --cpu-hz, and fwprof sets it up");
    return status;
}

static enum status prepare_pin(struct sampling *sampling, unsigned baud, struct pin *pin,
                               struct error *err)
{
    struct target *target = sampling->target;
    bool is_ours = baud && (sampling->settings->cpu_hz || sampling->settings->trace_hz);
    enum status status = find_chip(target, pin, err);
    if (status == STATUS_OK && is_ours)
        status = route_to_pin(target, &pin->chip, err);
    if (status == STATUS_OK)
        status = find_clocks(sampling, pin, err);
    if (status == STATUS_OK && baud)
        status = is_ours ? set_baud(target, pin, baud, err) : check_pin(target, pin, err);
    uint32_t prescaler = 0;
    if (status == STATUS_OK)
        status = link_read_word(target->link, pin->chip.unit + TPIU_ACPR, &prescaler, err);
    pin->bit_cycles =
        ((prescaler & ACPR_MASK) + 1.0) * (pin->divider > 0 ? pin->divider : CAUTIOUS_DIVIDER);
    /* A UART that understands the pin has its baud rate, and that tells the core's clock. */
    if (pin->cpu_hz == 0 && pin->divider > 0)
        pin->cpu_hz = pin->trace_hz > 0 ? pin->trace_hz * pin->divider : baud * pin->bit_cycles;
    return status;
}

/* Gives ITM_TCR as it then is. */
static enum status enable_itm(struct target *target, bool timed, uint32_t *control,
                              struct error *err)
{
    enum status status = unlock(target, ITM, err);
    if (status == STATUS_OK)
        status = link_read_word(target->link, ITM_TCR, control, err);
    uint32_t bits = ITM_ITMENA | ITM_TXENA | (*control & ITM_BUS_ID ? 0 : ITM_FIRST_BUS_ID) |
                    (timed ? ITM_TSENA : 0);
    uint32_t mask = bits | (timed ? ITM_SWOENA | ITM_PRESCALE : 0);
    *control = (*control & ~mask) | bits;
    return status == STATUS_OK ? target_change_word(target, ITM_TCR, mask, bits, err) : status;
}

static double cycles_of(uint32_t period_bits)
{
    return (((period_bits & DWT_POSTPRESET) >> DWT_POSTPRESET_SHIFT) + 1.0) *
           (period_bits & DWT_CYCTAP ? LONG_TAP_CYCLES : SHORT_TAP_CYCLES);
}

/*
 * The shortest period of at least so many cycles, or else the longest. The DWT cannot dither, but a
 * prime multiple of its tap shares few factors with the period of any loop or tick.
 */
static uint32_t choose_period(double cycles)
{
    static const uint8_t primes[] = {3, 7, 11, 13};
    for (uint32_t tap = 0; tap <= DWT_CYCTAP; tap += DWT_CYCTAP) {
        for (size_t i = 0; i < ARRAY_COUNT(primes); i++) {
            uint32_t bits = tap | (primes[i] - 1U) << DWT_POSTPRESET_SHIFT;
            if (cycles_of(bits) >= cycles)
                return bits;
        }
    }
    return DWT_CYCTAP | DWT_POSTPRESET;
}

static double cycles_for_rate(const struct sampling *sampling, const struct pin *pin)
{
    return sampling->settings->rate > 0 ? pin->cpu_hz / sampling->settings->rate : 0;
}

static uint32_t period_for(const struct sampling *sampling, const struct pin *pin,
                           unsigned sample_bits, double share)
{
    return choose_period(
        fmax(sample_bits * pin->bit_cycles / share, cycles_for_rate(sampling, pin)));
}

static uint32_t find_period(struct sampling *sampling, const struct pin *pin, unsigned sample_bits,
                            double share)
{
    uint32_t bits = period_for(sampling, pin, sample_bits, share);
    if (cycles_of(bits) < cycles_for_rate(sampling, pin))
        sink_notice(sampling->sink, "the DWT cannot sample less than %s times a second",
                    text_count((uint64_t)(pin->cpu_hz / cycles_of(bits))).text);
    if (cycles_of(bits) < sample_bits * pin->bit_cycles)
        sink_notice(sampling->sink,
                    "warning: SWO is too slow for the DWT's lowest rate, and will overflow; "
                    "make its baud rate at least 1/%.0f of the core's clock",
                    floor(cycles_of(bits) / sample_bits));
    return bits;
}

/* The period may be changed only while nothing uses it. */
static enum status enable_dwt(struct target *target, uint32_t period, bool with_interrupts,
                              struct error *err)
{
    const uint32_t running = DWT_CYCCNTENA | DWT_PCSAMPLENA | (with_interrupts ? DWT_EXCTRCENA : 0);
    enum status status =
        target_change_word(target, CORTEX_M_DWT_CTRL, DWT_PCSAMPLENA | DWT_CYCEVTENA, 0, err);
    if (status == STATUS_OK)
        status =
            target_change_word(target, CORTEX_M_DWT_CTRL, DWT_CYCTAP | DWT_POSTPRESET, period, err);
    return status == STATUS_OK
               ? target_change_word(target, CORTEX_M_DWT_CTRL, running, running, err)
               : status;
}

/* A timeline costs samples, so it gives way to a rate that was asked for. */
static bool can_be_timed(struct sampling *sampling, const struct pin *pin)
{
    if (sampling->capture->settings.without_times)
        return false;
    if (pin->cpu_hz == 0) {
        sink_notice(sampling->sink,
                    "for a timeline of interrupts too, give the core's clock with --cpu-hz");
        return false;
    }
    if (BITS_A_TIMED_SAMPLE * pin->bit_cycles / WIRE_SHARE > LONGEST_PERIOD) {
        sink_notice(sampling->sink,
                    "SWO is too slow for a timeline of interrupts, which needs %s baud",
                    text_count((uint64_t)ceil(pin->cpu_hz * BITS_A_TIMED_SAMPLE / WIRE_SHARE /
                                              LONGEST_PERIOD))
                        .text);
        return false;
    }
    double with =
        cycles_of(period_for(sampling, pin, BITS_A_TIMED_SAMPLE, WIRE_SHARE_WITH_INTERRUPTS));
    double without = cycles_of(period_for(sampling, pin, BITS_A_SAMPLE, WIRE_SHARE));
    if (with == without)
        return true;
    if (sampling->settings->rate > 0)
        sink_notice(
            sampling->sink,
            "SWO has no room for a timeline of interrupts at this rate; it has at --rate %.0f",
            ceil(pin->cpu_hz / with));
    else
        sink_notice(sampling->sink,
                    "taking %s samples a second beside a timeline of interrupts; --no-times takes "
                    "%s, without one",
                    text_count((uint64_t)ceil(pin->cpu_hz / with)).text,
                    text_count((uint64_t)ceil(pin->cpu_hz / without)).text);
    return sampling->settings->rate == 0;
}

enum status swo_set_up(struct sampling *sampling, unsigned baud, struct swo_setup *setup,
                       struct error *err)
{
    struct target *target = sampling->target;
    if (sampling->settings->rate > 0 && !sampling->settings->cpu_hz)
        return error_usage(err, "with SWO, --rate needs the core's clock; give it with --cpu-hz");
    struct pin pin = {0};
    uint32_t itm = 0, dwt = 0;
    enum status status = prepare_pin(sampling, baud, &pin, err);
    bool timed = status == STATUS_OK && can_be_timed(sampling, &pin);
    if (status == STATUS_OK)
        status = enable_itm(target, timed, &itm, err);
    if (status == STATUS_OK)
        status = link_read_word(target->link, CORTEX_M_DWT_CTRL, &dwt, err);
    if (status != STATUS_OK)
        return status;
    unsigned tick_cycles = 1U << 2 * ((itm & ITM_PRESCALE) >> ITM_PRESCALE_SHIFT);
    *setup = (struct swo_setup){itm & ITM_SWOENA ? 0 : pin.cpu_hz / tick_cycles,
                                timed && !(dwt & DWT_EXCTRCENA)};
    uint32_t period =
        find_period(sampling, &pin, itm & ITM_TSENA ? BITS_A_TIMED_SAMPLE : BITS_A_SAMPLE,
                    timed ? WIRE_SHARE_WITH_INTERRUPTS : WIRE_SHARE);
    return enable_dwt(target, period, timed, err);
}

enum status swo_stop_interrupts(struct target *target, struct error *err)
{
    enum status status = target_change_word(target, CORTEX_M_DWT_CTRL, DWT_EXCTRCENA, 0, err);
    return status == STATUS_OK ? target_release(target, err) : status;
}
