MEMORY
{
    RAM (rwx) : ORIGIN = 0x00010000, LENGTH = 8M
}

INCLUDE sections.ld

/* C's names begin with an underscore here. */
_board_bss_start = board_bss_start;
_board_bss_end = board_bss_end;
_board_constructors = board_constructors;
_board_destructors = board_destructors;
_board_destructors_end = board_destructors_end;
_board_heap_start = board_heap_start;
_board_heap_end = board_heap_end;
_board_stack_top = board_stack_top;
