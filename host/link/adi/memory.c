#include "link/adi/memory.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "link/cortex_m.h"

#define UNKNOWN UINT64_MAX

enum {
    WORD = 4,
    BLOCK_SIZE = 16,
    /* TAR is only sure to count up within such a span. */
    INCREMENT_SPAN = 1024,
    CSW_BYTE = 0,
    CSW_WORD = 2,
    CSW_SIZE_MASK = 7,
    CSW_INCREMENT = 1 << 4,
    /* SELECT, CSW, TAR, SELECT again, the mask, and the access itself. */
    MAX_REQUESTS_AN_ACCESS = 6,
    CHUNK_WORDS = 1024,
};

static size_t smaller(size_t one, size_t other)
{
    return one < other ? one : other;
}

static void forget(struct adi_memory *memory)
{
    memory->known = (struct adi_known){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
}

void adi_memory_select(struct adi_memory *memory, uint32_t ap, uint32_t csw)
{
    memory->ap = ap;
    memory->csw = csw;
    forget(memory);
}

static struct adi_batch *begin_batch(struct adi_memory *memory, uint32_t *words)
{
    struct adi_batch *batch = &memory->batches[memory->batch_count++];
    *batch = (struct adi_batch){.requests = &memory->requests[memory->request_count]};
    batch->words = words;
    return batch;
}

static void add(struct adi_memory *memory, unsigned code, uint32_t value)
{
    memory->requests[memory->request_count++] = (struct adi_request){(uint8_t)code, value};
    memory->batches[memory->batch_count - 1].count++;
}

static void add_unless_known(struct adi_memory *memory, uint64_t *known, unsigned code,
                             uint32_t value)
{
    if (*known != value)
        add(memory, code, value);
    *known = value;
}

static void select_bank(struct adi_memory *memory, unsigned bank)
{
    add_unless_known(memory, &memory->known.select, DP_SELECT, memory->ap | bank);
}

/* Makes the next access to DRW one to `address`. */
static void set_address(struct adi_memory *memory, uint32_t address, uint32_t mode)
{
    select_bank(memory, 0);
    add_unless_known(memory, &memory->known.csw, ADI_AP | AP_CSW, memory->csw | mode);
    add_unless_known(memory, &memory->known.tar, ADI_AP | AP_TAR, address);
}

static bool batch_fits(const struct adi_memory *memory, const struct adi_batch *batch)
{
    const struct adi_probe *probe = memory->port.probe;
    return probe->operations->fits(probe, batch->requests, batch->count);
}

/* Leaves the batches to be looked at, until the next is begun. */
static enum status run(struct adi_memory *memory, size_t *count, size_t *failed, struct error *err)
{
    *count = memory->batch_count;
    memory->batch_count = memory->request_count = 0;
    struct adi_probe *probe = memory->port.probe;
    return probe->operations->run(probe, memory->batches, *count, failed, err);
}

static enum status recover(struct adi_memory *memory, const struct adi_batch *batch,
                           uint32_t address, struct adi_attempts *attempts, struct error *err)
{
    forget(memory);
    return adi_port_recover(&memory->port, batch->outcome, address, attempts, err);
}

/* Adds a batch of reads. Where registers must be set first, they ride in the same batch. */
static size_t add_reads(struct adi_memory *memory, uint32_t address, bool increment,
                        uint32_t *words, size_t count)
{
    count = smaller(count, memory->port.probe->words_per_batch);
    if (increment)
        count = smaller(count, (INCREMENT_SPAN - address % INCREMENT_SPAN) / WORD);
    struct adi_batch *batch = begin_batch(memory, words);
    set_address(memory, address, CSW_WORD | (increment ? CSW_INCREMENT : 0));
    batch->block = batch->count == 0;
    if (batch->block) {
        add(memory, ADI_AP | ADI_READ | AP_DRW, 0);
        batch->count = count;
    } else {
        count = smaller(count, ADI_MAX_BATCH_REQUESTS - batch->count);
        for (size_t i = 0; i < count; i++)
            add(memory, ADI_AP | ADI_READ | AP_DRW, 0);
    }
    uint32_t next = address + (increment ? (uint32_t)count * WORD : 0);
    memory->known.tar = increment && next % INCREMENT_SPAN == 0 ? UNKNOWN : next;
    return count;
}

static bool has_room_for_batch(const struct adi_memory *memory)
{
    return memory->batch_count < ADI_MAX_BATCHES &&
           memory->request_count + ADI_MAX_BATCH_REQUESTS + MAX_REQUESTS_AN_ACCESS <=
               ADI_MAX_REQUESTS;
}

static enum status read_words(struct adi_memory *memory, uint32_t address, bool increment,
                              uint32_t *words, size_t count, struct error *err)
{
    const uint32_t stride = increment ? WORD : 0;
    struct adi_attempts attempts = {0};
    for (size_t have = 0; have < count;) {
        size_t asked = have;
        while (asked < count && has_room_for_batch(memory))
            asked += add_reads(memory, address + (uint32_t)asked * stride, increment, words + asked,
                               count - asked);
        size_t batches, failed;
        enum status status = run(memory, &batches, &failed, err);
        if (status == STATUS_OK && failed < batches) {
            const struct adi_batch *batch = &memory->batches[failed];
            asked = (size_t)(batch->words - words) + batch->words_read;
            if (asked > have)
                attempts = (struct adi_attempts){0};
            status = recover(memory, batch, address + (uint32_t)asked * stride, &attempts, err);
        }
        if (status != STATUS_OK)
            return status;
        have = asked;
    }
    return STATUS_OK;
}

enum status adi_memory_read_repeated(struct adi_memory *memory, uint32_t address, uint32_t *words,
                                     size_t count, struct error *err)
{
    return read_words(memory, address, false, words, count, err);
}

enum status adi_memory_read(struct adi_memory *memory, uint32_t address, uint8_t *data, size_t size,
                            struct error *err)
{
    while (size) {
        uint32_t words[CHUNK_WORDS] = {0};
        size_t skip = address % WORD;
        size_t part = smaller(size, sizeof words - skip);
        enum status status = read_words(memory, address - (uint32_t)skip, true, words,
                                        (skip + part + WORD - 1) / WORD, err);
        if (status != STATUS_OK)
            return status;
        for (size_t at = skip; at < skip + part; at++)
            *data++ = (uint8_t)(words[at / WORD] >> 8 * (at % WORD));
        address += (uint32_t)part;
        size -= part;
    }
    return STATUS_OK;
}

/* Adds a batch with one odd byte, in the lane of its address, or with words. Gives its bytes. */
static size_t add_writes(struct adi_memory *memory, uint32_t address, const uint8_t *data,
                         size_t size)
{
    struct adi_batch *batch = begin_batch(memory, NULL);
    bool odd = address % WORD || size < WORD;
    set_address(memory, address, odd ? CSW_BYTE : CSW_WORD | CSW_INCREMENT);
    memory->known.tar = UNKNOWN;
    if (odd) {
        add(memory, ADI_AP | AP_DRW, (uint32_t)data[0] << 8 * (address % WORD));
        return 1;
    }
    size = smaller(size, INCREMENT_SPAN - address % INCREMENT_SPAN);
    size_t taken = 0;
    for (; taken + WORD <= size; taken += WORD) {
        add(memory, ADI_AP | AP_DRW, (uint32_t)bytes_load(data + taken, WORD, false));
        if (!batch_fits(memory, batch)) {
            batch->count--;
            break;
        }
    }
    return taken;
}

/* One batch at a time: behind a batch that stalled, the next would write to a wrong address. */
enum status adi_memory_write(struct adi_memory *memory, uint32_t address, const uint8_t *data,
                             size_t size, struct error *err)
{
    struct adi_attempts attempts = {0};
    enum status status = STATUS_OK;
    while (status == STATUS_OK && size) {
        size_t taken = add_writes(memory, address, data, size);
        size_t batches, failed;
        status = run(memory, &batches, &failed, err);
        const struct adi_batch *batch = memory->batches;
        if (status == STATUS_OK && failed < batches) {
            /* The write before the one that was refused is in doubt too. */
            taken -= smaller(taken, (batch->count - batch->done + 1) * WORD);
            if (taken)
                attempts = (struct adi_attempts){0};
            status = recover(memory, batch, address + (uint32_t)taken, &attempts, err);
        } else {
            attempts = (struct adi_attempts){0};
        }
        address += (uint32_t)taken;
        data += taken;
        size -= taken;
    }
    return status;
}

/* A list of accesses on its way. */
struct transfer {
    struct link_access *accesses;
    size_t count;
    size_t next; /* The first that is not known to be done. */
    bool has_expectations;
    /* For each access in the batches: its own request, after those that prepare it. */
    const struct adi_request *own_request[LINK_MAX_ACCESSES];
    uint32_t words[LINK_MAX_ACCESSES];
};

/* The debug registers share a block, and through the banked registers each costs one request. */
static unsigned prepare_access(struct adi_memory *memory, uint32_t address)
{
    uint32_t block = address - address % BLOCK_SIZE;
    bool for_words = (memory->known.csw & CSW_SIZE_MASK) == CSW_WORD;
    if (block != CORTEX_M_DHCSR) {
        set_address(memory, address, CSW_WORD);
        return AP_DRW;
    }
    if (!for_words || memory->known.tar != block)
        set_address(memory, block, CSW_WORD);
    select_bank(memory, AP_BANKED);
    return address % BLOCK_SIZE;
}

static void add_access(struct adi_memory *memory, const struct link_access *access)
{
    unsigned code = ADI_AP | prepare_access(memory, access->address);
    if (access->kind == ACCESS_EXPECT) {
        add_unless_known(memory, &memory->known.match_mask, ADI_SET_MASK, access->mask);
        code |= ADI_MATCH;
    }
    add(memory, code | (access->kind == ACCESS_WRITE ? 0 : ADI_READ), access->value);
}

/* Adds a batch with as many accesses from `first` as fit, and gives the first that is left. */
static size_t add_accesses(struct adi_memory *memory, struct transfer *transfer, size_t first)
{
    struct adi_batch *batch = begin_batch(memory, &transfer->words[first]);
    for (; first < transfer->count; first++) {
        struct adi_known known = memory->known;
        size_t before = batch->count;
        add_access(memory, &transfer->accesses[first]);
        if (!batch_fits(memory, batch)) {
            memory->request_count -= batch->count - before;
            batch->count = before;
            memory->known = known;
            break;
        }
        transfer->own_request[first] = &batch->requests[batch->count - 1];
    }
    return first;
}

/* A batch may be sent behind another only if it is harmless should that one end early. */
static size_t add_transfer(struct adi_memory *memory, struct transfer *transfer)
{
    size_t first = transfer->next;
    for (;;) {
        size_t end = add_accesses(memory, transfer, first);
        bool prepares = memory->batches[memory->batch_count - 1].count > end - first;
        if (end == transfer->count || prepares || transfer->has_expectations)
            return end;
        first = end;
    }
}

/* Moves `next` past the batch's accesses that are sure to be done, and stores what they read. */
static void collect(struct transfer *transfer, const struct adi_batch *batch, size_t end)
{
    const struct adi_request *stop = batch->requests + batch->done;
    size_t last = transfer->next;
    while (last < end && transfer->own_request[last] < stop)
        last++;
    /* An access fails after it was acknowledged, and the next request is refused for it. */
    if (batch->outcome != ADI_DONE && batch->outcome != ADI_MISMATCH && last > transfer->next)
        last--;
    for (const uint32_t *word = batch->words; transfer->next < last; transfer->next++) {
        if (transfer->accesses[transfer->next].kind == ACCESS_READ)
            transfer->accesses[transfer->next].value = *word++;
    }
}

static bool later_batches_ran(const struct adi_memory *memory, size_t failed, size_t count)
{
    while (++failed < count) {
        if (memory->batches[failed].done)
            return true;
    }
    return false;
}

enum status adi_memory_transfer(struct adi_memory *memory, struct link_access *accesses,
                                size_t count, size_t *done, struct error *err)
{
    struct transfer transfer = {.accesses = accesses, .count = count};
    for (size_t i = 0; i < count; i++)
        transfer.has_expectations |= accesses[i].kind == ACCESS_EXPECT;
    struct adi_attempts attempts = {0};
    size_t furthest = 0;
    enum status status = STATUS_OK;
    while (status == STATUS_OK && transfer.next < count) {
        size_t end = add_transfer(memory, &transfer);
        size_t batches, failed;
        status = run(memory, &batches, &failed, err);
        for (size_t i = 0; status == STATUS_OK && i < batches && i <= failed; i++)
            collect(&transfer, &memory->batches[i], end);
        if (status != STATUS_OK || failed == batches)
            continue;
        if (memory->batches[failed].outcome == ADI_MISMATCH) {
            forget(memory);
            break;
        }
        if (transfer.next > furthest)
            attempts = (struct adi_attempts){0};
        furthest = transfer.next > furthest ? transfer.next : furthest;
        status = recover(memory, &memory->batches[failed], accesses[transfer.next].address,
                         &attempts, err);
        /* Batches that overtook a stalled one have broken the order. */
        if (later_batches_ran(memory, failed, batches))
            transfer.next = 0;
    }
    *done = transfer.next;
    return status;
}
