/* Needs the regions FLASH and RAM, and board_stack_size, from the board's own script. */
ENTRY(Reset_Handler)

SECTIONS
{
    .text : {
        KEEP(*(.vectors))
        *(.text .text.*)
        KEEP(*(.init))
        KEEP(*(.fini))
    } > FLASH
    .rodata : { *(.rodata .rodata.*) } > FLASH
    .ARM.extab : { *(.ARM.extab*) *(.gcc_except_table*) } > FLASH
    .ARM.exidx : {
        __exidx_start = .;
        *(.ARM.exidx*)
        __exidx_end = .;
    } > FLASH
    .preinit_array : ALIGN(4) {
        __preinit_array_start = .;
        KEEP(*(.preinit_array))
        __preinit_array_end = .;
    } > FLASH
    .init_array : {
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        __init_array_end = .;
    } > FLASH
    .fini_array : {
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array))
        __fini_array_end = .;
    } > FLASH

    /* Code in .ramfunc runs from RAM. Data starts on a page of its own, since QEMU is very slow
     * to write to a page that holds code. */
    .ramfunc : ALIGN(8) {
        board_ramfunc_start = .;
        *(.ramfunc .ramfunc.*)
        board_ramfunc_end = .;
    } > RAM AT > FLASH
    board_ramfunc_image = LOADADDR(.ramfunc);
    .data ALIGN(1024) : {
        board_data_start = .;
        *(.data .data.*)
        . = ALIGN(8);
        board_data_end = .;
    } > RAM AT > FLASH
    board_data_image = LOADADDR(.data);
    .bss (NOLOAD) : {
        board_bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(8);
        board_bss_end = .;
    } > RAM AT > RAM
    .noinit (NOLOAD) : {
        *(.noinit .noinit.*)
        . = ALIGN(8);
    } > RAM AT > RAM

    board_heap_start = .;
    PROVIDE(end = .);
    board_stack_top = ORIGIN(RAM) + LENGTH(RAM);
    board_heap_end = board_stack_top - board_stack_size;
    ASSERT(board_heap_start <= board_heap_end, "the program's data leaves no RAM for the stack")
}
