#include "import/addresses/layout.h"

#include "image/image.h"

#include <inttypes.h>

enum {
    MAX_COLUMNS = 8,
    MAX_TITLE_LINES = 50,
    MAX_HEADER_WORDS = 3, /* Where only spaces part them; more make a title. */
};

struct numbers {
    struct address_number items[MAX_COLUMNS];
    unsigned count; /* May be more than there are items. */
};

static bool is_candidate(const struct address_layout *layout, const struct address_number *number)
{
    /* Beside addresses with 0x, "adc1" is a name. */
    return number->label != LABEL_OTHER &&
           (!layout->marked || number->marked_hexadecimal || number->may_be_decimal);
}

static struct numbers scan(const struct address_layout *layout, struct address_scanner *scanner)
{
    struct numbers numbers = {0};
    for (struct address_number number; addresses_next_number(scanner, &number);) {
        if (is_candidate(layout, &number) && numbers.count++ < MAX_COLUMNS)
            numbers.items[numbers.count - 1] = number;
    }
    return numbers;
}

/* The line's address and count, where it has them. A field with two numbers, "1,234", has none. */
struct entry {
    struct address_number address, count;
    unsigned addresses, counts;
};

static void note(struct address_number *kept, unsigned *seen, const struct address_number *number)
{
    if ((*seen)++ == 0)
        *kept = *number;
}

static struct entry find_entry(const struct address_layout *layout, struct address_scanner *scanner)
{
    struct entry entry = {0};
    unsigned place = 0;
    for (struct address_number number; addresses_next_number(scanner, &number);) {
        if (!is_candidate(layout, &number))
            continue;
        int column = (int)(layout->kind == LAYOUT_HEADER ? number.field : place++);
        bool labelled = layout->kind == LAYOUT_LABELLED;
        if (labelled ? number.label == LABEL_PC : column == layout->address_column)
            note(&entry.address, &entry.addresses, &number);
        else if (labelled ? number.label == LABEL_COUNT : column == layout->count_column)
            note(&entry.count, &entry.counts, &number);
    }
    if (layout->kind == LAYOUT_COLUMNS && layout->count_column >= 0 && place > layout->columns)
        entry.counts++;
    if (layout->marked && !entry.address.marked_hexadecimal && scanner->met_word)
        entry.addresses = 0;
    if (layout->kind == LAYOUT_HEADER && entry.addresses > 1 && !entry.address.marked_hexadecimal)
        entry.addresses = 0;
    return entry;
}

static uint64_t value_of(const struct address_layout *layout, const struct address_number *number)
{
    return layout->decimal && number->may_be_decimal ? number->decimal : number->hexadecimal;
}

static bool next_of_all(struct address_row *row, struct address_number *number)
{
    const struct address_layout *layout = row->layout;
    while (addresses_next_number(&row->scanner, number)) {
        struct address_scanner rest = row->scanner;
        if (number->label == LABEL_OTHER)
            continue;
        if (number->marked_hexadecimal)
            return true;
        /* A bare number amid words is no address: "Took 500 samples". */
        struct address_number next;
        addresses_next_number(&rest, &next);
        if (!rest.met_word || (!layout->marked && (number->zero_padded || layout->wordy)))
            return true;
    }
    return false;
}

enum address_result addresses_next(struct address_row *row, uint64_t *address, uint64_t *count)
{
    const struct address_layout *layout = row->layout;
    struct entry entry = {0};
    if (layout->kind == LAYOUT_ALL)
        entry.addresses = next_of_all(row, &entry.address);
    else if (!row->ended)
        entry = find_entry(layout, &row->scanner);
    row->ended = true;
    if (!entry.addresses)
        return ADDRESS_NONE;
    if (entry.address.too_large)
        return ADDRESS_TOO_LARGE;
    *address = value_of(layout, &entry.address);
    *count = 1;
    if (layout->count_column < 0 && !entry.counts)
        return ADDRESS_FOUND;
    if (entry.counts != 1 || !entry.count.may_be_decimal)
        return ADDRESS_BAD_COUNT;
    *count = entry.count.decimal;
    return ADDRESS_FOUND;
}

/* The first lines, and the firmware to hold them against. */
struct survey {
    const char *const *lines;
    size_t count;
    const struct image *image;
    struct address_layout *layout;
};

static struct numbers numbers_of(const struct survey *survey, size_t line)
{
    return scan(survey->layout, &(struct address_scanner){survey->lines[line]});
}

static bool is_code(const struct survey *survey, uint64_t address)
{
    return survey->image && image_code_range_at(survey->image, address);
}

static bool may_be_code(const struct survey *survey, const struct address_number *number)
{
    if (survey->layout->marked && !number->marked_hexadecimal)
        return false;
    return is_code(survey, number->hexadecimal) ||
           (number->may_be_decimal && is_code(survey, number->decimal));
}

/* Sets `marked`, and tells whether addresses have labels. */
static bool survey_marks(struct survey *survey)
{
    size_t with_numbers = 0, bare = 0, wordy = 0, marked = 0, labelled = 0;
    for (size_t i = 0; i < survey->count; i++) {
        struct address_scanner scanner = {survey->lines[i]};
        bool any = false, any_marked = false, any_labelled = false;
        for (struct address_number number; addresses_next_number(&scanner, &number);) {
            any |= number.label != LABEL_OTHER;
            any_marked |= number.marked_hexadecimal;
            any_labelled |= number.label == LABEL_PC;
        }
        with_numbers += any;
        marked += any_marked;
        bare += any && !any_marked && !scanner.met_word;
        wordy += any && scanner.met_word;
        labelled += any_labelled;
    }
    survey->layout->wordy = wordy * 2 > with_numbers;
    survey->layout->marked = marked > bare && marked * 8 >= with_numbers;
    return labelled * 8 > with_numbers;
}

static bool rows_fit_header(const struct survey *survey, const struct address_layout *trial)
{
    size_t fitting = 0, others = 0;
    for (size_t i = trial->first_line; i < survey->count; i++) {
        struct address_scanner scanner = {survey->lines[i], trial->separator};
        struct entry entry = find_entry(trial, &scanner);
        if (entry.addresses == 1 && (trial->separator || trial->count_column < 0 || entry.counts) &&
            (!trial->marked || entry.address.marked_hexadecimal))
            fitting++;
        else
            others += numbers_of(survey, i).count > 0;
    }
    return fitting > others;
}

/* A title may say "PC" too. The header is the last such line that the lines below bear out. */
static bool survey_header(struct survey *survey)
{
    struct address_layout trial = *survey->layout;
    trial.kind = LAYOUT_HEADER;
    for (size_t i = 0; i < survey->count && i < MAX_TITLE_LINES; i++) {
        struct address_header header;
        if (!addresses_parse_header(survey->lines[i], &header))
            continue;
        trial.separator = header.separator;
        trial.address_column = header.address_field;
        trial.count_column = header.count_field;
        trial.first_line = i + 1;
        bool is_sentence = !header.separator && header.words > MAX_HEADER_WORDS;
        if (!is_sentence && header.words > 1 && rows_fit_header(survey, &trial))
            *survey->layout = trial;
    }
    return survey->layout->kind == LAYOUT_HEADER;
}

/* Words, and no number that could be code, before the first line that has one. */
static size_t count_title_lines(const struct survey *survey)
{
    for (size_t i = 0; i < survey->count && i < MAX_TITLE_LINES; i++) {
        struct address_scanner scanner = {survey->lines[i]};
        struct numbers numbers = scan(survey->layout, &scanner);
        bool is_data = numbers.count && !scanner.met_word;
        for (unsigned j = 0; j < numbers.count && j < MAX_COLUMNS; j++)
            is_data |=
                numbers.items[j].marked_hexadecimal || may_be_code(survey, &numbers.items[j]);
        if (is_data)
            return i;
    }
    return 0;
}

static unsigned usual_column_count(const struct survey *survey)
{
    size_t lines_with[MAX_COLUMNS + 2] = {0};
    unsigned usual = 1;
    for (size_t i = survey->layout->first_line; i < survey->count; i++) {
        unsigned count = numbers_of(survey, i).count;
        count = count > MAX_COLUMNS ? MAX_COLUMNS + 1 : count;
        if (count && ++lines_with[count] >= lines_with[usual])
            usual = count;
    }
    return usual;
}

/* What one column does, over the lines that have the usual number of them. */
struct column {
    size_t rows, code, marked, decimal, falls, steps_of_one, repeats;
};

static bool occurs_before(const struct survey *survey, size_t line, unsigned place, uint64_t value)
{
    enum {
        LINES_LOOKED_BACK = 50
    };
    for (size_t i = line > LINES_LOOKED_BACK ? line - LINES_LOOKED_BACK : 0; i < line; i++) {
        struct numbers numbers = numbers_of(survey, i);
        if (numbers.count == survey->layout->columns && numbers.items[place].hexadecimal == value)
            return true;
    }
    return false;
}

static struct column survey_column(const struct survey *survey, unsigned place)
{
    struct column column = {0};
    uint64_t previous = 0;
    for (size_t i = survey->layout->first_line; i < survey->count; i++) {
        struct numbers numbers = numbers_of(survey, i);
        const struct address_number *number = &numbers.items[place];
        if (numbers.count != survey->layout->columns)
            continue;
        column.code += may_be_code(survey, number);
        column.marked += number->marked_hexadecimal || number->zero_padded;
        column.decimal += number->may_be_decimal && !number->zero_padded;
        column.falls += column.rows && number->decimal < previous;
        column.steps_of_one += column.rows && number->decimal == previous + 1;
        if (!column.repeats && may_be_code(survey, number))
            column.repeats = occurs_before(survey, i, place, number->hexadecimal);
        column.rows++;
        previous = number->decimal;
    }
    return column;
}

static enum status ambiguous(const struct survey *survey, const char *why, struct error *err)
{
    size_t line = 0;
    while (line + 1 < survey->count && numbers_of(survey, line).count != survey->layout->columns)
        line++;
    return error_set(err,
                     "line %zu has %u numbers, and %s; name the columns in a first line, such as "
                     "\"pc,count\" or \"time,pc\"",
                     line + 1, survey->layout->columns, why);
}

/* A histogram lists an address once. In a log they repeat, and a time or an index only rises. */
static enum status survey_count(struct survey *survey, const struct column *columns,
                                struct error *err)
{
    struct address_layout *layout = survey->layout;
    bool is_log = columns[layout->address_column].repeats;
    for (unsigned i = 0; i < layout->columns; i++) {
        const struct column *column = &columns[i];
        bool is_index = column->rows > 3 && column->steps_of_one == column->rows - 1;
        if ((int)i == layout->address_column || column->decimal * 2 <= column->rows || is_index ||
            (is_log && !column->falls))
            continue;
        if (is_log || layout->count_column >= 0)
            return ambiguous(survey, "it is not clear whether one is a count", err);
        layout->count_column = (int)i;
    }
    return STATUS_OK;
}

static size_t strength(const struct column *column)
{
    return column->code + 2 * column->marked;
}

static enum status survey_columns(struct survey *survey, struct error *err)
{
    struct address_layout *layout = survey->layout;
    layout->first_line = count_title_lines(survey);
    layout->columns = usual_column_count(survey);
    layout->kind = LAYOUT_ALL;
    if (layout->columns == 1 || layout->columns > MAX_COLUMNS)
        return STATUS_OK;
    struct column columns[MAX_COLUMNS];
    unsigned best = 0, alike = 0;
    for (unsigned i = 0; i < layout->columns; i++) {
        columns[i] = survey_column(survey, i);
        best = strength(&columns[i]) > strength(&columns[best]) ? i : best;
    }
    for (unsigned i = 0; i < layout->columns; i++)
        alike += strength(&columns[i]) * 4 >= strength(&columns[best]) * 3;
    /* Two addresses on each of many lines are more likely a PC and its caller than two samples. */
    if (alike == layout->columns && (alike > 2 || columns[best].rows == 1) && strength(columns))
        return STATUS_OK;
    if (alike > 1)
        return ambiguous(survey, "it is not clear which is the PC", err);
    layout->kind = LAYOUT_COLUMNS;
    layout->address_column = (int)best;
    return survey_count(survey, columns, err);
}

struct radix_votes {
    size_t only_hexadecimal, hexadecimal_code, decimal_code;
    size_t line; /* The first where the base matters, from 1. */
    uint64_t example;
};

static void vote(const struct survey *survey, const struct address_number *number, size_t line,
                 struct radix_votes *votes)
{
    if (number->marked_hexadecimal || number->too_large)
        return;
    if (!number->may_be_decimal || number->zero_padded) {
        votes->only_hexadecimal++;
        return;
    }
    votes->hexadecimal_code += is_code(survey, number->hexadecimal);
    votes->decimal_code += is_code(survey, number->decimal);
    if (!votes->line && number->decimal != number->hexadecimal) {
        votes->line = line + 1;
        votes->example = number->decimal;
    }
}

static enum status survey_radix(struct survey *survey, struct error *err)
{
    struct address_layout *layout = survey->layout;
    struct radix_votes votes = {0};
    for (size_t i = layout->first_line; i < survey->count; i++) {
        struct address_row row = {layout, {survey->lines[i], layout->separator}};
        struct entry entry = {0};
        if (layout->kind != LAYOUT_ALL && (entry = find_entry(layout, &row.scanner)).addresses)
            vote(survey, &entry.address, i, &votes);
        while (layout->kind == LAYOUT_ALL && next_of_all(&row, &entry.address))
            vote(survey, &entry.address, i, &votes);
    }
    layout->decimal = !votes.only_hexadecimal && votes.decimal_code >= votes.hexadecimal_code;
    bool tied = votes.decimal_code == votes.hexadecimal_code;
    if (votes.only_hexadecimal || !votes.line || !tied || layout->marked)
        return STATUS_OK;
    return error_set(err,
                     "line %zu: %" PRIu64 " is in the firmware's code %s as decimal %s as "
                     "hexadecimal; write the addresses with 0x",
                     votes.line, votes.example, votes.decimal_code ? "both" : "neither",
                     votes.decimal_code ? "and" : "nor");
}

enum status addresses_find_layout(const char *const *lines, size_t count, const struct image *image,
                                  struct address_layout *layout, struct error *err)
{
    struct survey survey = {lines, count, image, layout};
    *layout = (struct address_layout){.kind = LAYOUT_LABELLED, .count_column = -1};
    enum status status = STATUS_OK;
    if (!survey_marks(&survey) && !survey_header(&survey))
        status = survey_columns(&survey, err);
    return status == STATUS_OK ? survey_radix(&survey, err) : status;
}
