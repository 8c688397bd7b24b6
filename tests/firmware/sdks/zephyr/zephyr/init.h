/* Stands in for Zephyr's header of this name. */
extern int (*const system_init)(void);
#define SYS_INIT(function, level, priority) int (*const system_init)(void) = function
