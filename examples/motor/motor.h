/* What the tasks of the motor controller share. */
#ifndef MOTOR_H
#define MOTOR_H

#include "kernel.h"

#define HISTORY_LENGTH 256

struct settings {
    float wanted_speed;
    float gain;
    float integral_gain;
};

/* Any task may use them while it holds the lock. */
extern struct settings settings;
extern struct mutex settings_lock;

/* The latest speeds. The control task writes them, so others read with interrupts off. */
extern int16_t history[HISTORY_LENGTH];

void control_task(void);
void telemetry_task(void);
void storage_task(void);

#endif
