#include "decode/swo/itm.h"

#include <stdbool.h>

enum {
    SIZE_BITS = 0x03, /* Zero in all but source packets. */
    FROM_HARDWARE = 0x04,
    EXTENSION = 0x08,
    SOURCE_SHIFT = 3,
    CONTINUES = 0x80,

    HEADER_OVERFLOW = 0x70,
    HEADER_GLOBAL_TIME_LOW = 0x94,
    HEADER_GLOBAL_TIME_HIGH = 0xb4,
    HEADER_EVENT_COUNTER = 0x05,
    HEADER_EXCEPTION = 0x0e,
    HEADER_SLEEP = 0x15,
    HEADER_PC = 0x17,
    FIRST_LONG_LOCAL_TIME = 0xc0, /* The three after it say that something was delayed. */
    LONG_LOCAL_TIME_MASK = 0xcf,
    SHORT_TIME_SHIFT = 4,
    FIRST_WATCHPOINT_SOURCE = 8,
    LAST_WATCHPOINT_SOURCE = 23,
    /* Armv8.1-M reports the overflow of a performance counter. */
    HEADER_PERFORMANCE_COUNTER = 0x1d,

    SYNC_ZEROS = 5,
    SYNC_END = 0x80,
    EXCEPTION_NUMBER = 0x1ff,
    EXCEPTION_ACTION_SHIFT = 12,
    EXCEPTION_ENTERED = 1,
    EXCEPTION_EXITED = 2,
    EXCEPTION_RETURNED_TO = 3,
};

static enum itm_kind expect(struct itm *itm, uint8_t size)
{
    itm->missing = size;
    return ITM_NOTHING;
}

static bool is_hardware_header(uint8_t header)
{
    unsigned source = header >> SOURCE_SHIFT;
    return header == HEADER_PC || header == HEADER_SLEEP || header == HEADER_EXCEPTION ||
           header == HEADER_EVENT_COUNTER || header == HEADER_PERFORMANCE_COUNTER ||
           (source >= FIRST_WATCHPOINT_SOURCE && source <= LAST_WATCHPOINT_SOURCE);
}

static enum itm_kind begin_packet(struct itm *itm, uint8_t header)
{
    *itm = (struct itm){.header = header, .zeros = itm->zeros};
    if (header & SIZE_BITS) {
        if (header & FROM_HARDWARE && !is_hardware_header(header))
            return ITM_INVALID;
        return expect(itm, (uint8_t)(1 << ((header & SIZE_BITS) - 1)));
    }
    if (header == HEADER_OVERFLOW)
        return ITM_OVERFLOW;
    if (header == HEADER_GLOBAL_TIME_LOW || header == HEADER_GLOBAL_TIME_HIGH)
        return expect(itm, header == HEADER_GLOBAL_TIME_LOW ? 4 : 6);
    bool is_local_time =
        !(header & 0x0f) && (header < CONTINUES || header >= FIRST_LONG_LOCAL_TIME);
    if (is_local_time && header && header < CONTINUES) {
        itm->value = header >> SHORT_TIME_SHIFT;
        return ITM_TIME;
    }
    if (header & EXTENSION || is_local_time)
        return expect(itm, header & CONTINUES ? 4 : 0);
    return ITM_INVALID;
}

static enum itm_kind end_exception_packet(struct itm *itm)
{
    uint32_t action = (itm->value & ~(uint32_t)EXCEPTION_NUMBER) >> EXCEPTION_ACTION_SHIFT;
    itm->value &= EXCEPTION_NUMBER;
    if (action == EXCEPTION_RETURNED_TO)
        return ITM_RETURNED;
    if (action == EXCEPTION_EXITED)
        return ITM_EXITED;
    return action == EXCEPTION_ENTERED && itm->value ? ITM_ENTERED : ITM_INVALID;
}

static enum itm_kind end_source_packet(struct itm *itm)
{
    switch (itm->header) {
    case HEADER_PC:
        return itm->value % 2 && itm->value != UINT32_MAX ? ITM_INVALID : ITM_PC;
    case HEADER_SLEEP:
        return itm->value ? ITM_INVALID : ITM_SLEEP;
    case HEADER_EXCEPTION:
        return end_exception_packet(itm);
    default:
        return itm->header <= SIZE_BITS ? ITM_TEXT : ITM_NOTHING;
    }
}

/* The payload of a timestamp or an extension has seven bits in each byte. */
static enum itm_kind continue_chain(struct itm *itm, uint8_t byte)
{
    if (!(byte & CONTINUES))
        itm->missing = 0;
    if ((itm->header & LONG_LOCAL_TIME_MASK) != FIRST_LONG_LOCAL_TIME)
        return ITM_NOTHING;
    itm->value |= (uint32_t)(byte & ~CONTINUES) << 7 * itm->size++;
    if (itm->missing)
        return ITM_NOTHING;
    return itm->header == FIRST_LONG_LOCAL_TIME ? ITM_TIME : ITM_LATE_TIME;
}

enum itm_kind itm_push(struct itm *itm, uint8_t byte)
{
    if (byte == SYNC_END && itm->zeros == SYNC_ZEROS) {
        *itm = (struct itm){0};
        return ITM_NOTHING;
    }
    itm->zeros = byte ? 0 : (uint8_t)(itm->zeros + (itm->zeros < SYNC_ZEROS));
    if (!itm->missing)
        return begin_packet(itm, byte);
    itm->missing--;
    if (!(itm->header & SIZE_BITS))
        return continue_chain(itm, byte);
    itm->value |= (uint32_t)byte << 8 * itm->size++;
    return itm->missing ? ITM_NOTHING : end_source_packet(itm);
}
