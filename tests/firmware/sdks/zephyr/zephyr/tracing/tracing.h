/* Stands in for Zephyr's header of this name, whose hooks are empty. */
#define sys_port_trace_k_thread_switched_in()
#define sys_port_trace_k_mutex_lock_blocking(mutex, timeout)
