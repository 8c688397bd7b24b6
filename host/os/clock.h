/* Time on the host, in seconds. */
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

/* Since some moment in the past; never steps back. */
double clock_now(void);
/* Since 1970, UTC. */
double clock_calendar(void);
/* Returns early when a signal arrives. */
void clock_sleep(double seconds);

#endif
