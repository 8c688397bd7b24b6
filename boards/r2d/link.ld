MEMORY
{
    RAM (rwx) : ORIGIN = 0x0c800000, LENGTH = 8M
}

INCLUDE sections.ld
