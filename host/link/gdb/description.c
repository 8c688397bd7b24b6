#include "link/gdb/description.h"

#include "base/text.h"

#include <expat.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_REGISTER_BITS = 1024 * 1024,
};

struct reading {
    struct gdb_description *description;
    gdb_document_reader *read;
    void *context;
    struct error *err;
    enum status status;
    unsigned documents;
    uint64_t next_number;
};

static enum status read_document(struct reading *reading, const char *name);

static const char *attribute(const XML_Char **attributes, const char *name)
{
    for (; attributes[0]; attributes += 2) {
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    }
    return NULL;
}

static enum status add_register(struct reading *reading, const XML_Char **attributes)
{
    const char *name = attribute(attributes, "name");
    const char *size = attribute(attributes, "bitsize");
    const char *number = attribute(attributes, "regnum");
    uint64_t bits;
    if (!name || !size || !text_to_uint(size, &bits) || bits > MAX_REGISTER_BITS ||
        (number && !text_to_uint(number, &reading->next_number)) ||
        reading->next_number > UINT32_MAX)
        return error_set(reading->err, "a register has no usable name, size or number");
    if (reading->description->registers.count == GDB_MAX_REGISTERS)
        return error_set(reading->err, "it has more than %d registers", GDB_MAX_REGISTERS);

    struct gdb_register entry = {.number = (uint32_t)reading->next_number++,
                                 .size = (uint32_t)(bits + 7) / 8};
    snprintf(entry.name, sizeof entry.name, "%s", name);
    return vector_push(&reading->description->registers, entry) ? STATUS_OK
                                                                : error_no_memory(reading->err);
}

static void start_element(void *context, const XML_Char *name, const XML_Char **attributes)
{
    struct reading *reading = context;
    const char *included = attribute(attributes, "href");
    if (reading->status != STATUS_OK)
        return;
    if (strcmp(name, "reg") == 0)
        reading->status = add_register(reading, attributes);
    else if (strcmp(name, "xi:include") == 0 && included)
        reading->status = read_document(reading, included);
}

static enum status parse_document(struct reading *reading, const char *name, const char *text)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        return error_no_memory(reading->err);
    XML_SetUserData(parser, reading);
    XML_SetStartElementHandler(parser, start_element);
    bool parsed = XML_Parse(parser, text, (int)strlen(text), XML_TRUE) == XML_STATUS_OK;
    enum status status = reading->status;
    if (status == STATUS_OK && !parsed)
        status = error_set(reading->err, "line %lu of %s: %s",
                           (unsigned long)XML_GetCurrentLineNumber(parser), name,
                           XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return status;
}

static enum status read_document(struct reading *reading, const char *name)
{
    if (++reading->documents > GDB_MAX_DOCUMENTS)
        return error_set(reading->err, "it includes more than %d documents", GDB_MAX_DOCUMENTS);
    struct buffer document = {0};
    enum status status = reading->read(reading->context, name, &document, reading->err);
    if (status == STATUS_OK)
        status = buffer_status(&document, reading->err);
    if (status == STATUS_OK)
        status = parse_document(reading, name, buffer_text(&document));
    buffer_free(&document);
    return status;
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(((const struct gdb_register *)left)->number,
                   ((const struct gdb_register *)right)->number);
}

enum status gdb_description_read(struct gdb_description *description, gdb_document_reader *read,
                                 void *context, struct error *err)
{
    struct reading reading = {
        .description = description, .read = read, .context = context, .err = err};
    enum status status = read_document(&reading, "target.xml");
    if (status != STATUS_OK)
        return status;

    /* `g` packs the registers in the order of their numbers, with no room for unused numbers. */
    vector_sort(&description->registers, compare_numbers);
    uint32_t offset = 0;
    for (size_t i = 0; i < description->registers.count; i++) {
        description->registers.items[i].offset = offset;
        offset += description->registers.items[i].size;
    }
    return STATUS_OK;
}

void gdb_description_free(struct gdb_description *description)
{
    vector_free(&description->registers);
}

const struct gdb_register *gdb_description_find(const struct gdb_description *description,
                                                const char *name)
{
    for (size_t i = 0; i < description->registers.count; i++) {
        if (strcasecmp(description->registers.items[i].name, name) == 0)
            return &description->registers.items[i];
    }
    return NULL;
}
