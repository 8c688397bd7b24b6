MEMORY
{
    RAM (rwx) : ORIGIN = 0x80000000, LENGTH = 8M
}

INCLUDE sections.ld
