MEMORY
{
    RAM (rwx) : ORIGIN = 0x80100000, LENGTH = 8M
}

INCLUDE sections.ld
