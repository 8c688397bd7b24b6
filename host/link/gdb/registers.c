#include "base/cursor.h"
#include "link/gdb/state.h"

#include <inttypes.h>
#include <string.h>

#define NOT_IN_LIST UINT32_MAX

static enum status read_document(void *context, const char *name, struct buffer *document,
                                 struct error *err)
{
    struct gdb_link *gdb = context;
    const struct buffer *reply = &gdb->session.decoder.payload;
    while (document->size <= GDB_MAX_DOCUMENT && !document->failed) {
        enum status status = gdb_request(&gdb->session, err, "qXfer:features:read:%s:%zx,%zx", name,
                                         document->size, gdb->transfer_size);
        if (status != STATUS_OK)
            return status;
        char kind = gdb_reply(&gdb->session)[0];
        if (!(kind == 'l' || (kind == 'm' && reply->size > 1)) ||
            !gdb_unescape(document, reply->data + 1, reply->size - 1))
            return error_set(err, "the answer for %s was '%.40s'", name, gdb_reply(&gdb->session));
        if (kind == 'l')
            return STATUS_OK;
    }
    return document->failed ? error_no_memory(err)
                            : error_set(err, "%s is over %d bytes", name, GDB_MAX_DOCUMENT);
}

static const struct gdb_register *find_described(const struct gdb_description *description,
                                                 const struct cpu *cpu, unsigned slot)
{
    const struct gdb_register *named =
        gdb_description_find(description, cpu ? cpu->registers[slot].name : "pc");
    if (named || !cpu || slot >= cpu->general_count || slot >= description->registers.count)
        return named;
    /* General registers go by several names (fp, s0, x8), but always come first and in order. */
    const struct gdb_register *placed = &description->registers.items[slot];
    return placed->number == slot ? placed : NULL;
}

static unsigned slot_count(const struct link *link)
{
    return link->settings.cpu ? link->settings.cpu->register_count : 1;
}

static void use_description(struct gdb_link *gdb, const struct gdb_description *description)
{
    for (unsigned slot = 0; slot < slot_count(&gdb->link); slot++) {
        const struct gdb_register *found =
            find_described(description, gdb->link.settings.cpu, slot);
        if (found && found->size <= sizeof(uint64_t))
            gdb->registers[slot] = *found;
    }
    for (size_t i = 0; i < description->registers.count; i++)
        gdb->described_size += description->registers.items[i].size;
}

static void use_defaults(struct gdb_link *gdb, const struct cpu *cpu)
{
    for (unsigned slot = 0; slot < cpu->register_count; slot++) {
        const struct cpu_register *known = &cpu->registers[slot];
        if (known->gdb_number != CPU_NONE)
            gdb->registers[slot] = (struct gdb_register){
                .number = (uint32_t)known->gdb_number,
                .size = cpu->address_size,
                .offset = known->gdb_offset == CPU_NONE ? NOT_IN_LIST : (uint32_t)known->gdb_offset,
            };
    }
}

enum status gdb_registers_locate(struct gdb_link *gdb, struct error *err)
{
    struct gdb_description description = {0};
    enum status status = STATUS_OK;
    if (gdb->has_description)
        status = gdb_description_read(&description, read_document, gdb, err);
    if (status != STATUS_OK)
        error_prefix(err, "cannot read the register description of %s", gdb->link.name);
    else if (description.registers.count)
        use_description(gdb, &description);
    else if (gdb->link.settings.cpu)
        use_defaults(gdb, gdb->link.settings.cpu);
    gdb_description_free(&description);
    return status;
}

/* A register that the server gives as "xxxxxxxx" stays unknown. */
static void take_value(struct gdb_link *gdb, unsigned slot, const char *digits,
                       struct registers *registers)
{
    const struct cpu *cpu = gdb->link.settings.cpu;
    uint8_t bytes[sizeof(uint64_t)];
    size_t size = gdb->registers[slot].size;
    if (!gdb_hex_decode(digits, bytes, size))
        return;
    uint64_t value = bytes_load(bytes, size, gdb->link.settings.big_endian);
    /* A 64-bit core may run 32-bit code, and extend its addresses' signs. */
    registers_set(registers, slot, cpu && cpu->address_size == 4 ? (uint32_t)value : value);
}

static bool is_listed(const struct gdb_register *place, size_t digit_count)
{
    return (uint64_t)place->offset + place->size <= digit_count / 2;
}

static enum status read_one(struct gdb_link *gdb, unsigned slot, struct registers *registers,
                            struct error *err)
{
    struct gdb_register *place = &gdb->registers[slot];
    enum status status = gdb_request(&gdb->session, err, "p%" PRIx32, place->number);
    if (status != STATUS_OK)
        return status;
    const char *reply = gdb_reply(&gdb->session);
    size_t size = strlen(reply) / 2;
    /* On an unsupported CPU, the server's answer is surer than its description. */
    if (!gdb->link.settings.cpu && !gdb_is_error(reply) && size && size <= sizeof(uint64_t))
        place->size = (uint32_t)size;
    if (strlen(reply) == 2 * place->size)
        take_value(gdb, slot, reply, registers);
    else if (!*reply)
        place->size = 0;
    return STATUS_OK;
}

static enum status read_list(struct gdb_link *gdb, struct registers *registers, size_t *digit_count,
                             struct error *err)
{
    enum status status = gdb_threads_select(gdb, err);
    if (status == STATUS_OK)
        status = gdb_request(&gdb->session, err, "g");
    if (status != STATUS_OK)
        return status;
    const char *reply = gdb_reply(&gdb->session);
    *digit_count = strspn(reply, "0123456789abcdefABCDEFx");
    if (gdb_is_error(reply) || reply[*digit_count])
        return error_set(err, "%s answered a request for the registers with '%.40s'",
                         gdb->link.name, reply);
    /* QEMU gives one byte for each of an AVR's registers in its description, and more here. */
    if (!gdb->link.settings.cpu && *digit_count / 2 != gdb->described_size)
        gdb->registers[0].offset = NOT_IN_LIST;
    for (unsigned slot = 0; slot < slot_count(&gdb->link); slot++) {
        const struct gdb_register *place = &gdb->registers[slot];
        if (place->size && is_listed(place, *digit_count))
            take_value(gdb, slot, reply + 2 * (size_t)place->offset, registers);
    }
    return STATUS_OK;
}

static enum status read_bank(struct gdb_link *gdb, const struct cpu_register_bank *bank,
                             struct registers *registers, struct error *err)
{
    const struct cpu *cpu = gdb->link.settings.cpu;
    uint64_t status_word = (registers->value[cpu->status] & ~cpu->debug->mode_mask) | bank->mode;
    struct registers in_mode = {0};
    size_t digit_count;
    enum status status = gdb_registers_write(&gdb->link, (unsigned)cpu->status, status_word, err);
    if (status == STATUS_OK)
        status = read_list(gdb, &in_mode, &digit_count, err);
    /* User mode cannot be left. */
    if (status == STATUS_OK && in_mode.value[cpu->status] == status_word) {
        registers_set(registers, bank->sp, in_mode.value[cpu->sp]);
        registers_set(registers, bank->sp + 1, in_mode.value[cpu->link]);
    }
    return status;
}

/* QEMU shows only the registers of the present mode, so each is entered, as a probe would do. */
static enum status read_banks(struct gdb_link *gdb, uint64_t wanted, struct registers *registers,
                              struct error *err)
{
    const struct cpu *cpu = gdb->link.settings.cpu;
    enum status status = STATUS_OK;
    bool changed = false;
    for (const struct cpu_register_bank *bank = cpu->debug->banks;
         status == STATUS_OK && bank->mode; bank++) {
        if (!(wanted & ~registers->known & LINK_SLOT(bank->sp)))
            continue;
        changed = true;
        status = read_bank(gdb, bank, registers, err);
    }
    if (!changed)
        return status;
    struct error later;
    enum status restored =
        gdb_registers_write(&gdb->link, (unsigned)cpu->status, registers->value[cpu->status],
                            status == STATUS_OK ? err : &later);
    return status == STATUS_OK ? restored : status;
}

enum status gdb_registers_read(struct link *link, uint64_t wanted, struct registers *registers,
                               struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    unsigned pc = link_pc_slot(link);
    size_t digit_count = 0;

    enum status status = read_list(gdb, registers, &digit_count, err);
    for (unsigned slot = 0; status == STATUS_OK && slot < slot_count(link); slot++) {
        const struct gdb_register *place = &gdb->registers[slot];
        if (place->size && !is_listed(place, digit_count) && wanted & LINK_SLOT(slot))
            status = read_one(gdb, slot, registers, err);
    }
    if (status == STATUS_OK && gdb->server == GDB_SERVER_QEMU && link_cpu_debug(link)->banks &&
        registers_has(registers, (unsigned)link->settings.cpu->status))
        status = read_banks(gdb, wanted, registers, err);
    if (status == STATUS_OK && !registers_has(registers, pc) && !link->settings.cpu)
        return error_set(err,
                         "%s does not say where the program counter is, and fwprof does not know "
                         "this CPU; use a server whose target.xml has a register named pc",
                         link->name);
    if (status == STATUS_OK && !registers_has(registers, pc))
        return error_set(err,
                         "%s does not give the program counter; check that the ELF is for the CPU "
                         "that it debugs",
                         link->name);
    return status;
}

enum status gdb_registers_write(struct link *link, unsigned slot, uint64_t value, struct error *err)
{
    struct gdb_link *gdb = (struct gdb_link *)link;
    const struct gdb_register *place = &gdb->registers[slot];
    uint8_t bytes[sizeof value];
    bytes_store(bytes, value, place->size, link->settings.big_endian);

    struct buffer request = {0};
    buffer_printf(&request, "P%" PRIx32 "=", place->number);
    gdb_hex_append(&request, bytes, place->size);
    enum status status = gdb_threads_select(gdb, err);
    if (status == STATUS_OK)
        status = gdb_exchange(&gdb->session, &request, LINK_TIMEOUT, err);
    buffer_free(&request);
    if (status == STATUS_OK && strcmp(gdb_reply(&gdb->session), "OK") != 0)
        return error_set(err, "%s refused to write register %" PRIu32, link->name, place->number);
    return status;
}
