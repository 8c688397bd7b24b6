/* The tables as a run of records that leaves out empty slots, for a transport or the console. */
#include "../include/fwprof_wire.h"
#include "timing.h"

#define FINISHED UINT32_MAX
#define RECORD_BYTES (FWPROF_SNAPSHOT_MAX_WORDS * sizeof(uint32_t))

static struct fwprof_snapshot streamed;

/* Steps to the next slot in use. Of every kind, the second field says so; a pair holds two kinds.
 */
FWPROF_NO_HOOKS static void find_next_slot(struct fwprof_snapshot *snapshot,
                                           volatile struct fwprof_tables_header *header)
{
    uintptr_t start = (uintptr_t)header;
    uintptr_t bins = (uintptr_t)fwprof_bins(header);
    uintptr_t calls = fwprof_call_table(header);
    if (snapshot->offset == 0) {
        header->snapshots++;
        snapshot->slot_end =
            (uint32_t)(calls - header->frame_slots * sizeof(struct fwprof_call) - start);
        return;
    }
    while (snapshot->offset < header->size) {
        uintptr_t slot = start + snapshot->offset;
        size_t size = slot >= bins    ? sizeof(struct fwprof_bin)
                      : slot >= calls ? fwprof_root.stride
                                      : sizeof(struct fwprof_call);
        snapshot->slot_end = snapshot->offset + (uint32_t)size;
        bool is_pair = size == sizeof(struct fwprof_pair) && slot >= calls;
        if (((volatile uintptr_t *)slot)[1] ||
            (is_pair && ((volatile struct fwprof_pair *)slot)->function.address))
            return;
        snapshot->offset = snapshot->slot_end;
    }
}

/* Gives 0 if the next record does not fit. */
FWPROF_NO_HOOKS static size_t put_record(struct fwprof_snapshot *snapshot, uintptr_t start,
                                         uint32_t *words, size_t room)
{
    uint32_t size = snapshot->slot_end - snapshot->offset;
    uint32_t length = (size < RECORD_BYTES ? size : RECORD_BYTES) / sizeof(uint32_t);
    if (length >= room)
        return 0;
    words[0] = snapshot->offset / (uint32_t)sizeof(uint32_t) << 8 | length;
    const volatile uint32_t *from = (uint32_t *)(start + snapshot->offset);
    uintptr_t state = fwprof_port_mask();
    for (uint32_t i = 0; i < length; i++)
        words[1 + i] = from[i];
    fwprof_port_unmask(state);

    for (uint32_t i = 0; i <= length; i++)
        snapshot->check = fwprof_wire_check(snapshot->check, words[i]);
    snapshot->offset += (uint32_t)(length * sizeof(uint32_t));
    snapshot->records++;
    return 1 + length;
}

FWPROF_NO_HOOKS size_t fwprof_snapshot_next(struct fwprof_snapshot *snapshot, uint32_t *words,
                                            size_t room)
{
    volatile struct fwprof_tables_header *header = fwprof_tables_header();
    size_t used = 0;
    while (header && snapshot->offset != FINISHED) {
        if (snapshot->offset == snapshot->slot_end)
            find_next_slot(snapshot, header);
        if (snapshot->offset < header->size) {
            size_t length = put_record(snapshot, (uintptr_t)header, words + used, room - used);
            if (length == 0)
                break;
            used += length;
        } else if (room - used >= 3) {
            words[used++] = (uint32_t)FWPROF_SNAPSHOT_END << 8 | 2;
            words[used++] = snapshot->records;
            words[used++] = snapshot->check;
            snapshot->offset = FINISHED;
        } else {
            break;
        }
    }
    return used;
}

FWPROF_INLINE void restart(volatile struct fwprof_snapshot *snapshot)
{
    fwprof_tables_serve_requests();
    snapshot->offset = 0;
    snapshot->slot_end = 0;
    snapshot->records = 0;
    snapshot->check = 0;
}

FWPROF_NO_HOOKS void fwprof_snapshot_rewind(void)
{
    restart(&streamed);
}

FWPROF_NO_HOOKS size_t fwprof_snapshot_read(uint32_t *words, size_t room)
{
    return fwprof_snapshot_next(&streamed, words, room);
}

FWPROF_NO_HOOKS static char *put_hexadecimal(char *text, uint32_t word)
{
    int shift = 28;
    while (shift && !(word >> shift))
        shift -= 4;
    for (; shift >= 0; shift -= 4)
        *text++ = "0123456789abcdef"[word >> shift & 15];
    return text;
}

/* A line is the mark, words with commas after them, their check, and a semicolon. */
FWPROF_NO_HOOKS void fwprof_dump(void (*print)(const char *line))
{
    uint32_t words[FWPROF_SNAPSHOT_MAX_WORDS + 1];
    char line[sizeof FWPROF_DUMP_MARK + (FWPROF_SNAPSHOT_MAX_WORDS + 2) * 9 + 1];
    struct fwprof_snapshot snapshot;
    restart(&snapshot);
    fwprof_tables_pause(FWPROF_PAUSE_DUMPING, true);
    size_t count;
    while ((count = fwprof_snapshot_next(&snapshot, words, FWPROF_SNAPSHOT_MAX_WORDS + 1)) != 0) {
        char *text = line;
        for (const volatile char *mark = FWPROF_DUMP_MARK; *mark; mark++)
            *text++ = *mark;
        uint32_t check = FWPROF_CHECK_SEED;
        for (size_t i = 0; i < count; i++) {
            text = put_hexadecimal(text, words[i]);
            *text++ = ',';
            check = fwprof_wire_check(check, words[i]);
        }
        text = put_hexadecimal(text, check);
        *text++ = ';';
        *text++ = '\n';
        *text = '\0';
        print(line);
    }
    fwprof_tables_pause(FWPROF_PAUSE_DUMPING, false);
}
