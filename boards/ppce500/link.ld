MEMORY
{
    RAM (rwx) : ORIGIN = 0x00100000, LENGTH = 8M
}

INCLUDE sections.ld
