/*
 * With -DFWPROF_CORES=N, each core has a state of its own, and the code is the same. A variable is
 * declared as FWPROF_EACH(name), and a macro of its name then stands for FWPROF_OWN(name). For one
 * core, both are just the name.
 */
#ifndef FWPROF_CORES_H
#define FWPROF_CORES_H

#if defined(FWPROF_CORES) && FWPROF_CORES > 1

#define FWPROF_SEVERAL_CORES
#define FWPROF_OF_CORE(name, core) name##_of_core[core]
#define FWPROF_EACH(name) name##_of_core[FWPROF_CORES]
#define FWPROF_OWN(name) name##_of_core[fwprof_core_id()]
/* After the declaration of a global one, whose symbol the host and the assembly know. */
#define FWPROF_SYMBOL(name) __asm__(#name)
/* Between stores, or loads, that another core must see in order. */
#define FWPROF_CORES_FENCE() __sync_synchronize()

/* The fast paths in assembly know one state only. */
#ifndef FWPROF_PORTABLE
#define FWPROF_PORTABLE
#endif

#else

#define FWPROF_EACH(name) name
#define FWPROF_OWN(name) name
#define FWPROF_SYMBOL(name)

#endif

#endif
