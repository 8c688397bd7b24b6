/* Everything lives in the region RAM, which the board's own script gives. */
ENTRY(board_reset)

SECTIONS
{
    .text : {
        KEEP(*(.vectors))
        *(.text .text.* .ramfunc .ramfunc.*)
    } > RAM
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) } > RAM
    .eh_frame : { KEEP(*(.eh_frame)) } > RAM
    .init_array : ALIGN(8) {
        board_constructors = .;
        KEEP(*(.preinit_array))
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array .ctors))
        board_destructors = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array .dtors))
        board_destructors_end = .;
    } > RAM

    /* Data starts on a page of its own, since QEMU is very slow to write to a page that holds code. */
    .data ALIGN(8K) : { *(.data .data.* .got2 .sdata .sdata.*) } > RAM
    /* A libgcc built for Linux finds its tables through this, which must be a section of its own. */
    .got : { *(.got.plt) *(.got) } > RAM
    .bss (NOLOAD) : ALIGN(16) {
        board_bss_start = .;
        *(.sbss .sbss.* .scommon .bss .bss.* COMMON)
        . = ALIGN(16);
        board_bss_end = .;
    } > RAM
    .noinit (NOLOAD) : {
        *(.noinit .noinit.*)
        . = ALIGN(16);
    } > RAM

    board_heap_start = .;
    board_stack_top = ORIGIN(RAM) + LENGTH(RAM);
    board_heap_end = board_stack_top - 256K;
    ASSERT(board_heap_start <= board_heap_end, "the program's data leaves no RAM for the stack")

    /DISCARD/ : { *(.MIPS.abiflags .reginfo .note.GNU-stack) }
}
