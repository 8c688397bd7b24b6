/* Armv7-M Architecture Reference Manual: the ITM in C1.7, the DWT in C1.8, the TPIU in C1.10. */
#include "capture/samplers/swo_setup.h"

#include "base/text.h"
#include "link/cortex_m.h"

#include <math.h>

#define ITM_TCR UINT32_C(0xe0000e80)
#define ITM_LAR UINT32_C(0xe0000fb0)
#define TPIU_ACPR UINT32_C(0xe0040010)
#define TPIU_SPPR UINT32_C(0xe00400f0)
#define TPIU_FFCR UINT32_C(0xe0040304)
#define UNLOCK_KEY UINT32_C(0xc5acce55)

/* The rest is left for the firmware's own trace, and for bursts. */
#define WIRE_SHARE 0.6
#define BAUD_TOLERANCE 0.03

enum {
    DWT_CYCCNTENA = 1 << 0,
    DWT_POSTPRESET_SHIFT = 1,
    DWT_POSTPRESET = 0xf << DWT_POSTPRESET_SHIFT,
    DWT_CYCTAP = 1 << 9,
    DWT_PCSAMPLENA = 1 << 12,
    DWT_CYCEVTENA = 1 << 22,
    DWT_NOCYCCNT = 1 << 25,
    DWT_NOTRCPKT = 1 << 27,
    SHORT_TAP_CYCLES = 64,
    LONG_TAP_CYCLES = 1024,

    ITM_ITMENA = 1 << 0,
    ITM_TXENA = 1 << 3,
    ITM_BUS_ID = 0x7f << 16,
    ITM_FIRST_BUS_ID = 1 << 16,

    ACPR_MASK = 0x1fff,
    SPPR_MASK = 3,
    SPPR_UART = 2,
    FFCR_FORMATTER = 1 << 1,
    BITS_A_SAMPLE = 50,

    CPUID_ARCHITECTURE = 0xf << 16, /* All ones on Armv7-M and Armv8-M Mainline. */
};

bool swo_core_can_trace(struct target *target, struct error *why)
{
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

static enum status set_pin(struct target *target, uint64_t cpu_hz, unsigned baud, struct error *err)
{
    double divisor = round((double)cpu_hz / baud);
    if (divisor < 1 || divisor > ACPR_MASK + 1 ||
        fabs((double)cpu_hz / divisor / baud - 1) > BAUD_TOLERANCE)
        return error_set(err,
                         "a core at %s Hz cannot send SWO at %s baud; choose a --baud that divides "
                         "--cpu-hz, by %d at most",
                         text_count(cpu_hz).text, text_count(baud).text, ACPR_MASK + 1);
    enum status status =
        target_change_word(target, TPIU_ACPR, ACPR_MASK, (uint32_t)divisor - 1, err);
    if (status == STATUS_OK)
        status = target_change_word(target, TPIU_SPPR, SPPR_MASK, SPPR_UART, err);
    return status == STATUS_OK ? target_change_word(target, TPIU_FFCR, FFCR_FORMATTER, 0, err)
                               : status;
}

static enum status check_pin(struct target *target, struct error *err)
{
    uint32_t protocol;
    enum status status = link_read_word(target->link, TPIU_SPPR, &protocol, err);
    if (status == STATUS_OK && (protocol & SPPR_MASK) != SPPR_UART)
        return error_set(err, "the chip's SWO pin is not set up as a UART; give the core's clock "
                              "with --cpu-hz, and fwprof sets it up");
    return status;
}

static enum status enable_itm(struct target *target, struct error *err)
{
    uint32_t control = 0;
    enum status status = link_write_word(target->link, ITM_LAR, UNLOCK_KEY, err);
    if (status == STATUS_OK)
        status = link_read_word(target->link, ITM_TCR, &control, err);
    uint32_t bits = ITM_ITMENA | ITM_TXENA | (control & ITM_BUS_ID ? 0 : ITM_FIRST_BUS_ID);
    return status == STATUS_OK ? target_change_word(target, ITM_TCR, bits, bits, err) : status;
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

static enum status find_period(struct sampling *sampling, uint32_t *bits, struct error *err)
{
    const struct sampling_settings *settings = sampling->settings;
    uint32_t prescaler;
    enum status status = link_read_word(sampling->target->link, TPIU_ACPR, &prescaler, err);
    if (status != STATUS_OK)
        return status;
    double for_wire = BITS_A_SAMPLE * ((prescaler & ACPR_MASK) + 1.0) / WIRE_SHARE;
    double for_rate = settings->rate > 0 ? (double)settings->cpu_hz / settings->rate : 0;
    *bits = choose_period(fmax(for_wire, for_rate));
    if (cycles_of(*bits) < for_rate)
        sink_notice(sampling->sink, "the DWT cannot sample less than %s times a second",
                    text_count((uint64_t)((double)settings->cpu_hz / cycles_of(*bits))).text);
    if (cycles_of(*bits) < for_wire * WIRE_SHARE)
        sink_notice(sampling->sink,
                    "warning: SWO is too slow for the DWT's lowest rate, and will overflow; "
                    "make its baud rate at least 1/%.0f of the core's clock",
                    floor(cycles_of(*bits) / BITS_A_SAMPLE));
    return STATUS_OK;
}

/* The period may be changed only while nothing uses it. */
static enum status enable_sampling(struct sampling *sampling, struct error *err)
{
    struct target *target = sampling->target;
    const uint32_t running = DWT_CYCCNTENA | DWT_PCSAMPLENA;
    uint32_t period = 0;
    enum status status = find_period(sampling, &period, err);
    if (status == STATUS_OK)
        status =
            target_change_word(target, CORTEX_M_DWT_CTRL, DWT_PCSAMPLENA | DWT_CYCEVTENA, 0, err);
    if (status == STATUS_OK)
        status =
            target_change_word(target, CORTEX_M_DWT_CTRL, DWT_CYCTAP | DWT_POSTPRESET, period, err);
    return status == STATUS_OK
               ? target_change_word(target, CORTEX_M_DWT_CTRL, running, running, err)
               : status;
}

enum status swo_set_up(struct sampling *sampling, unsigned baud, struct error *err)
{
    struct target *target = sampling->target;
    uint64_t cpu_hz = sampling->settings->cpu_hz;
    if (sampling->settings->rate > 0 && !cpu_hz)
        return error_usage(err, "with SWO, --rate needs the core's clock; give it with --cpu-hz");
    enum status status = STATUS_OK;
    if (baud)
        status = cpu_hz ? set_pin(target, cpu_hz, baud, err) : check_pin(target, err);
    if (status == STATUS_OK)
        status = enable_itm(target, err);
    return status == STATUS_OK ? enable_sampling(sampling, err) : status;
}
