ENTRY(reset)
SECTIONS
{
    .text 0 : { code_start = .; KEEP(*(.vectors)) *(.text* .rodata*) . = ALIGN(4); code_end = .; }
    .bss 0x20000000 (NOLOAD) : {
        bss_start = .;
        *(.first) *(.bss*) *(.last)
        . = ALIGN(4);
        bss_end = .;
        . += 1K;
        spare_end = .;
        . += 4;
        *(.noinit)
    }
    stack_top = 0x20004000;
    /DISCARD/ : { *(.ARM.exidx*) }
}
