/* The AN386 image has the clock and devices of the AN385. */
#include "../mps2-an385/hardware.h"
