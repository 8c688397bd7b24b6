#include "import/addresses/columns.h"

#include "base/vector.h"

#include <string.h>

#define NAME_THEM "name the columns with --columns, as in pc,count or time,pc"

enum {
    ENOUGH_ROWS = 8 /* For a column to be said to rise. */
};

/* What one column does in the first rows. */
struct column {
    struct number first, last;
    unsigned name;
    size_t rows, whole, decimal, marked, in_code[2]; /* As hexadecimal, and as decimal. */
    bool large, falls, uneven;
    double step;
};

struct survey {
    struct columns *found;
    const char *const *lines;
    size_t count;
    size_t model; /* The first line of the commonest shape. */
    bool has_names;
    unsigned names[MAX_COLUMNS];
    struct column columns[MAX_COLUMNS];
    size_t rows;
};

void columns_read_row(const struct columns *columns, const char *line, struct row *row)
{
    struct slice rest = line_whole(line), cell = rest;
    row->numbers[NO_COLUMN] = (struct number){0};
    row->labelled = NO_COLUMN;
    row->width = 0;
    row->has_words = false;
    while (columns->separator && line_next_cell(&rest, columns->separator, &cell)) {
        struct scanner scanner = {cell, columns->image};
        struct number number, second;
        if (!line_next_number(&scanner, &number) ||
            (number.after_words && !number.marked && !number.name))
            number = (struct number){0};
        else if (line_next_number(&scanner, &second) && !second.after_words)
            number.whole = number.is_decimal = false;
        if (row->width++ < MAX_COLUMNS)
            row->numbers[row->width - 1] = number;
    }
    struct scanner scanner = {rest, columns->image};
    for (struct number number; !columns->separator && line_next_number(&scanner, &number);) {
        /* GDB's `info registers` gives the PC twice. */
        if (row->labelled != NO_COLUMN && !number.name &&
            number.value == row->numbers[row->labelled].value &&
            (number.marked || number.value >= LARGE_NUMBER))
            continue;
        if (row->width++ >= MAX_COLUMNS)
            continue;
        row->numbers[row->width - 1] = number;
        if (columns->label && number.name == columns->label && row->labelled == NO_COLUMN)
            row->labelled = row->width - 1;
    }
    row->has_words = scanner.met_word;
    for (unsigned i = row->width; i < MAX_COLUMNS; i++)
        row->numbers[i] = (struct number){0};
}

/* Rows with the same number of numbers, with or without words before the PC, have one shape. */
static size_t shape_of(const struct survey *survey, const struct row *row, bool in_code)
{
    const struct columns *found = survey->found;
    for (unsigned i = 0; i < MAX_COLUMNS; i++) {
        const struct number *number = &row->numbers[i];
        if ((!found->label || i == row->labelled) &&
            (in_code ? number_is_code(number, found->image) : number->whole))
            return 2 * (row->width < MAX_COLUMNS ? row->width : MAX_COLUMNS) + number->after_words;
    }
    return 0;
}

/* Sets the model, and gives the number of lines that have an address. */
static size_t find_model(struct survey *survey, bool in_code)
{
    size_t lines_with[2 * MAX_COLUMNS + 2] = {0}, first[2 * MAX_COLUMNS + 2] = {0}, total = 0,
                                        most = 0;
    for (size_t i = 0; i < survey->count; i++) {
        struct row row;
        columns_read_row(survey->found, survey->lines[i], &row);
        size_t shape = shape_of(survey, &row, in_code);
        if (shape && !lines_with[shape]++)
            first[shape] = i;
        if (shape && (total++ == 0 || lines_with[shape] >= most)) {
            most = lines_with[shape];
            survey->model = first[shape];
        }
    }
    return total;
}

/* A debugger's chatter has addresses too, so a label wins even on a quarter of the lines. */
static bool find_label(struct survey *survey, bool in_code)
{
    static const unsigned labels[] = {NAME_PC, NAME_ADDRESS, 0};
    size_t all = find_model(survey, in_code);
    for (size_t i = 0; all && i < ARRAY_COUNT(labels); i++) {
        survey->found->label = labels[i];
        if (4 * find_model(survey, in_code) >= all)
            break;
    }
    return all > 0;
}

/* How surely a name means the PC. */
static int rank_of(unsigned name)
{
    if (name & (NAME_REGISTER | NAME_NO_COUNT) || !(name & (NAME_PC | NAME_ADDRESS)))
        return 0;
    return (name & NAME_PC ? 6 : 4) - !!(name & (NAME_UNKNOWN | NAME_COUNT));
}

/* Gives the number of names, and the one that best means the PC. */
static unsigned read_names(const char *line, char separator, unsigned *names, unsigned *pc)
{
    struct slice rest = line_whole(line), cell;
    unsigned count = 0;
    for (*pc = 0; count < MAX_COLUMNS && line_next_cell(&rest, separator, &cell); count++) {
        names[count] = line_name_of(cell);
        *pc = rank_of(names[count]) > rank_of(names[*pc]) ? count : *pc;
    }
    return count && rank_of(names[*pc]) ? count : 0;
}

enum status columns_check_names(const char *names, struct error *err)
{
    unsigned parsed[MAX_COLUMNS], pc, counts = 0, pcs = 0;
    for (unsigned i = read_names(names, ',', parsed, &pc); i-- > 0;) {
        counts += parsed[i] == NAME_COUNT;
        pcs += rank_of(parsed[i]) == rank_of(parsed[pc]);
    }
    if (pcs == 1 && counts <= 1 && !(counts && strstr(names, "pcs")))
        return STATUS_OK;
    return error_usage(err, "--columns takes one pc, at most one count, and any name for the rest, "
                            "as in time,pc,count; or pcs, for many on a line");
}

/* Whether the model, cut at that separator, has so many cells, and an address in the PC's. */
static bool try_cells(struct survey *survey, char separator, unsigned width, unsigned pc,
                      bool exact)
{
    struct columns trial = {survey->found->image, separator};
    const char *line = survey->lines[survey->model];
    struct row row;
    columns_read_row(&trial, line, &row);
    if (width < 2 || (exact ? row.width != width : row.width < 2) || !row.numbers[pc].whole ||
        (!row.numbers[pc].marked && strstr(line, "0x") &&
         row.numbers[pc].hexadecimal < LARGE_NUMBER))
        return false;
    survey->found->separator = separator;
    survey->found->label = 0;
    survey->found->width = width;
    survey->found->pc = pc;
    return true;
}

/* A title may say "PC" too. The header is the last such line that the model bears out. */
static bool find_header(struct survey *survey)
{
    for (size_t i = survey->model; !survey->found->label && i-- > 0;) {
        const char *line = survey->lines[i] + (strncmp(survey->lines[i], "# ", 2) ? 0 : 2);
        char separator = line[strcspn(line, ",;\t|")];
        separator = (char)(separator ? separator : ' ');
        unsigned pc, width = read_names(line, separator, survey->names, &pc);
        if (!strstr(line, "0x") && try_cells(survey, separator, width, pc, separator == ' '))
            return true;
    }
    return false;
}

static void note_number(struct column *column, const struct number *number,
                        const struct image *image)
{
    double step = number->value - column->last.value;
    if (column->rows++ == 0) {
        column->first = *number;
        column->name = number->name;
    } else {
        column->falls |= step < 0 && number->hexadecimal <= column->last.hexadecimal;
        column->uneven |= step <= 0 || (column->rows > 2 && step != column->step);
        column->step = step;
    }
    column->name &= number->name;
    column->last = *number;
    column->whole += number->whole;
    column->decimal += number->is_decimal;
    column->marked += number->marked;
    column->large |= number->whole && number->hexadecimal >= LARGE_NUMBER;
    column->in_code[0] += image && number->whole &&
                          image_code_range_at(image, number->hexadecimal) &&
                          !(number->is_decimal && number->decimal == number->hexadecimal);
    column->in_code[1] +=
        image && number->is_decimal && image_code_range_at(image, number->decimal);
}

/* Looks at the rows that are like the model. With `pc`, it only looks for a repeated address. */
static void survey_rows(struct survey *survey, unsigned pc)
{
    struct columns *found = survey->found;
    struct row model, row;
    uint64_t seen[MAX_HEAD_LINES];
    columns_read_row(found, survey->lines[survey->model], &model);
    survey->rows = 0;
    for (size_t i = survey->model; i < survey->count && !found->repeats; i++) {
        columns_read_row(found, survey->lines[i], &row);
        if (found->separator
                ? !row.numbers[found->pc].whole
                : row.labelled != model.labelled || row.has_words > model.has_words ||
                      shape_of(survey, &row, false) / 2 != shape_of(survey, &model, false) / 2)
            continue;
        for (unsigned j = 0; pc == NO_COLUMN && j < MAX_COLUMNS; j++) {
            if (row.numbers[j].text.start)
                note_number(&survey->columns[j], &row.numbers[j], found->image);
        }
        for (size_t j = 0; pc != NO_COLUMN && j < survey->rows; j++)
            found->repeats |= seen[j] == row.numbers[pc].hexadecimal;
        seen[survey->rows++] = row.numbers[pc].hexadecimal;
    }
    found->width = found->separator ? found->width : model.width;
    found->pc = found->label ? model.labelled : found->pc;
    found->has_words = model.has_words;
}

/* 0 for no address. Small plain numbers are in the code by chance where that starts at 0. */
static int likeness(const struct column *column)
{
    bool in_code = 2 * column->in_code[0] > column->rows || 2 * column->in_code[1] > column->rows;
    bool is_hexadecimal = column->whole > column->decimal || column->first.padded;
    if (2 * column->whole <= column->rows)
        return 0;
    if (column->marked || (in_code && column->large))
        return in_code ? 5 : 2;
    return in_code ? 3 + is_hexadecimal : 1;
}

static enum status unclear(const struct survey *survey, const char *what, struct error *err)
{
    return error_set(err, "line %zu has %u numbers, and it is not clear %s; " NAME_THEM,
                     survey->model + 1, survey->found->width, what);
}

static enum status find_pc(struct survey *survey, struct error *err)
{
    struct columns *found = survey->found;
    const struct column *columns = survey->columns;
    unsigned width = found->width < MAX_COLUMNS ? found->width : MAX_COLUMNS, alike = 0;
    found->pc = 0;
    for (unsigned i = 0; i < width; i++)
        found->pc = likeness(&columns[i]) > likeness(&columns[found->pc]) ? i : found->pc;
    bool may_be_many = true;
    for (unsigned i = 0; i < width; i++) {
        bool is_alike = likeness(&columns[i]) == likeness(&columns[found->pc]);
        alike += is_alike;
        may_be_many &=
            is_alike || (i < found->pc && survey->rows > 1 ? !columns[i].falls
                                                           : columns[i].large || columns[i].marked);
    }
    if (alike < 2)
        return STATUS_OK;
    /* Two addresses on each of many lines are more likely a PC and its caller than two samples. */
    if (!may_be_many || (alike == 2 && survey->rows > 1))
        return unclear(survey, "which is the PC", err);
    found->many = true;
    found->pc = survey->rows > 1 ? found->pc : 0;
    if (survey->rows > 1 || strchr(survey->lines[survey->model], ':')) {
        found->warning = "several-on-a-line";
        error_write(&found->doubt,
                    "each of the addresses on line %zu was taken for a sample; "
                    "--columns pc takes only the first, and --columns pcs all",
                    survey->model + 1);
    }
    return STATUS_OK;
}

static bool rises(const struct column *column)
{
    return !column->falls && column->last.value > column->first.value;
}

static bool is_index(const struct column *column)
{
    return column->rows > 3 && !column->uneven;
}

static bool is_named_count(const struct column *column)
{
    return (column->name & ~(unsigned)NAME_PC) == NAME_COUNT;
}

static enum status choose_count(struct survey *survey, struct error *err)
{
    struct columns *found = survey->found;
    for (int by_name = 1; by_name >= 0 && found->count == NO_COLUMN; by_name--) {
        for (unsigned i = 0; i < MAX_COLUMNS; i++) {
            const struct column *column = &survey->columns[i];
            bool may_be = !column->name && !survey->has_names &&
                          2 * column->decimal > column->rows && column->whole == column->decimal &&
                          !is_index(column) &&
                          (column->falls || (!found->repeats && column->last.value > 0));
            if (i == found->pc || !(by_name ? is_named_count(column) : may_be))
                continue;
            if (found->count != NO_COLUMN)
                return unclear(survey, "which is the count", err);
            /* A histogram lists each address once. */
            if (!by_name && found->repeats && !found->label)
                return unclear(survey, "whether one is a count", err);
            found->count = by_name || !found->repeats ? i : NO_COLUMN;
        }
    }
    return STATUS_OK;
}

static enum status check_count(struct survey *survey, struct error *err)
{
    struct columns *found = survey->found;
    const struct column *column = &survey->columns[found->count];
    found->settled &= is_named_count(column);
    if (!rises(column) || (is_named_count(column) && !is_index(column) && !found->repeats))
        return STATUS_OK;
    error_write(&found->doubt,
                "the count in column %u only rises, so it may be a time, an index or a "
                "running total; " NAME_THEM,
                found->count + 1);
    found->warning = "rising-count";
    return found->repeats && column->rows >= ENOUGH_ROWS ? error_set(err, "%s", found->doubt.text)
                                                         : STATUS_OK;
}

static void account_for(struct survey *survey, const struct column *column)
{
    struct columns *found = survey->found;
    bool has_count = found->count != NO_COLUMN;
    bool is_time = !column->falls && (column->rows >= ENOUGH_ROWS || is_index(column));
    if (has_count ? survey->has_names || column->name || column->whole < column->rows || is_time
                  : found->repeats && (is_time || column->name & (NAME_NO_COUNT | NAME_REGISTER)))
        return;
    found->warning = has_count ? "unused-column" : "no-count-column";
    error_write(&found->doubt, "the column with %.*s is left out%s; " NAME_THEM,
                (int)(column->first.text.end - column->first.text.start), column->first.text.start,
                has_count ? ""
                          : ", so each line is one sample. If it holds counts, name it \"count\"");
}

static enum status find_base(struct survey *survey, struct error *err)
{
    struct columns *found = survey->found;
    size_t in_code[2] = {0};
    const struct number *first = &survey->columns[found->pc].first;
    bool has_letters = first->padded && !found->image;
    for (unsigned i = found->pc; i < (found->many ? MAX_COLUMNS : found->pc + 1); i++) {
        const struct column *column = &survey->columns[i];
        has_letters |= column->whole > column->decimal && column->in_code[0] >= column->in_code[1];
        in_code[0] += column->in_code[0];
        in_code[1] += column->in_code[1];
    }
    found->marked = 2 * survey->columns[found->pc].marked > survey->columns[found->pc].rows;
    found->after_words = first->after_words;
    found->decimal = !has_letters && in_code[1] > in_code[0];
    found->settled &= has_letters || !in_code[0] || !in_code[1];
    if (has_letters || in_code[0] != in_code[1] || first->padded)
        return STATUS_OK;
    return error_status(err, in_code[0] ? STATUS_FAILED : STATUS_END,
                        "line %zu: %.*s is in the firmware's code %s as decimal %s as hexadecimal; "
                        "write the addresses with 0x",
                        survey->model + 1, (int)(first->text.end - first->text.start),
                        first->text.start, in_code[0] ? "both" : "neither",
                        in_code[0] ? "and" : "nor");
}

/* The names are those of a line's cells if it has just so many, and otherwise of its numbers. */
static enum status use_names(struct survey *survey, const char *names, struct error *err)
{
    struct columns *found = survey->found;
    unsigned width = read_names(names, ',', survey->names, &found->pc);
    found->many = strstr(names, "pcs");
    found->label = width == 1 && !found->many ? found->label : 0;
    for (const char *next = ",;\t| "; *next && !found->many && !found->separator; next++)
        try_cells(survey, *next, width, found->pc, true);
    for (unsigned i = 0; i < width; i++)
        found->count = survey->names[i] == NAME_COUNT ? i : found->count;
    survey_rows(survey, NO_COLUMN);
    found->settled = true;
    return survey->columns[found->pc].whole ? find_base(survey, err)
                                            : error_set(err, "line %zu has no address in column %u",
                                                        survey->model + 1, found->pc + 1);
}

enum status columns_find(struct columns *columns, const char *const *lines, size_t count,
                         const char *names, const struct image *image, struct error *err)
{
    *columns = (struct columns){image, .count = NO_COLUMN};
    struct survey survey = {columns, lines, count};
    if (!find_label(&survey, true) && !find_label(&survey, false))
        return error_status(err, STATUS_END,
                            "it holds no addresses; write one on each line, such as 0x08000214");
    if (names)
        return use_names(&survey, names, err);
    survey.has_names = find_header(&survey);
    survey_rows(&survey, NO_COLUMN);
    columns->settled = survey.rows >= ENOUGH_ROWS;
    for (unsigned i = 0; survey.has_names && i < columns->width; i++)
        survey.columns[i].name = survey.names[i];
    enum status status = survey.has_names || columns->label ? STATUS_OK : find_pc(&survey, err);
    if (status != STATUS_OK && likeness(&survey.columns[columns->pc]) < 2)
        return STATUS_END;
    if (status == STATUS_OK)
        status = find_base(&survey, err);
    if (status != STATUS_OK || columns->many)
        return status;

    survey_rows(&survey, columns->pc);
    status = choose_count(&survey, err);
    for (unsigned i = 0; status == STATUS_OK && i < MAX_COLUMNS; i++) {
        if (i != columns->pc && i != columns->count && survey.columns[i].rows)
            account_for(&survey, &survey.columns[i]);
    }
    if (status == STATUS_OK && columns->count != NO_COLUMN)
        status = check_count(&survey, err);
    columns->settled &= !columns->warning;
    return status;
}
