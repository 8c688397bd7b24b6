/* The build defines `flash_start` and `ram_start`. Data keeps off the page of the RAM code. */
ENTRY(reset_handler)
PHDRS { flash PT_LOAD; ram_code PT_LOAD; }
SECTIONS
{
    .text flash_start : { KEEP(*(.vectors)) *(.text) *(SORT(.text.*)) *(.rodata*) . = ALIGN(4); } :flash
    data_load = .;
    .ram_code ram_start : AT(data_load) { data_start = .; *(.ram_code) . = ALIGN(4); data_end = .; } :ram_code
    .bss ram_start + 0x1000 (NOLOAD) : { bss_start = .; *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } :NONE
    stack_top = ram_start + 0x4000;
}
