/* The compiler's limits.h has everything, but looks for the C library's too. */
