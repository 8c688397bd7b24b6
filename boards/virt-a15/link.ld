/* One RAM stands for both. */
MEMORY
{
    FLASH (rx) : ORIGIN = 0x40100000, LENGTH = 4M
    RAM (rwx) : ORIGIN = 0x40500000, LENGTH = 8M
}
board_stack_size = 256K;

INCLUDE sections.ld
