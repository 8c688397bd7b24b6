/* Stands in for the pico-sdk's header of this name. */
void hardware_alarm_claim(unsigned alarm);
