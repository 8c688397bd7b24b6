/* The compiler's stdint.h ends up here, in search of the C library's. */
#include <stdint-gcc.h>
