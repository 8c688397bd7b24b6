/* Keeps Ctrl-Z from suspending the program at a bad moment, such as while it holds a core. */
#ifndef OS_SUSPENSION_H
#define OS_SUSPENSION_H

/* Holds for this thread, and for those that it starts from now on. */
void suspension_put_off(void);
/* If Ctrl-Z was pressed meanwhile, the program is suspended here. */
void suspension_allow(void);

#endif
