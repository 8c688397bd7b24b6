MEMORY
{
    RAM (rwx) : ORIGIN = 0x40000000, LENGTH = 8M
}

INCLUDE sections.ld
