/* The AN521 image has the devices of the AN505, at the same addresses. */
#include "../mps2-an505/hardware.h"
