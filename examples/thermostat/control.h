/* The thermostat's work. A model of the room stands in for the sensor and the heater. */
#ifndef CONTROL_H
#define CONTROL_H

#include <stdint.h>

/* Measures, and sets the heater. Gives the temperature in thousandths of a degree. */
uint32_t control_step(void);

#endif
