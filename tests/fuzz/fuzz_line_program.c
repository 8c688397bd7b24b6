/* The input is a byte of flags, and then .debug_line, which serves as its own strings too. */
#include "fuzz.h"

#include "image/dwarf/line_program.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct cursor input = cursor_over(data, size, false);
    struct dwarf_sections sections = {.big_endian = cursor_u8(&input) & 1};
    sections.of[SECTION_LINE].bytes = input;
    sections.of[SECTION_LINE_STR].bytes = input;
    sections.of[SECTION_STR].bytes = input;

    struct line_program program;
    size_t rows = 0;
    line_program_open(&program, &sections, 0);
    for (struct line_registers row; line_program_next(&program, &row);)
        rows++;
    /* Each takes a byte at the least, and each text lies inside the input. */
    if (rows + program.files.count > size + 1)
        abort();
    for (size_t i = 0; i < program.files.count; i++) {
        const struct line_file *file = &program.files.items[i];
        if (strlen(file->folder) > size || (file->name && strlen(file->name) > size))
            abort();
    }
    line_program_close(&program);
    return 0;
}
