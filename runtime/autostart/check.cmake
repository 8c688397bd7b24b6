# cmake -DOBJDUMP=program -DELF=file -P check.cmake
#
# Fails where the linked firmware shows that AUTOSTART can take no sample.

execute_process(COMMAND "${OBJDUMP}" -h -t "${ELF}" OUTPUT_VARIABLE listing ERROR_QUIET)
string(FIND "${listing}" "SYMBOL TABLE:" table)
if(table EQUAL -1 OR NOT listing MATCHES "fwprof_autostart_status")
    return()
endif()
string(SUBSTRING "${listing}" 0 ${table} sections)
string(SUBSTRING "${listing}" ${table} -1 symbols)
# Those of files and of sections.
string(REGEX REPLACE "\n[0-9a-f]+ l    d[^\n]*" "" symbols "${symbols}")

# Behind a dispatcher, the program calls fwprof_sample itself.
if(NOT symbols MATCHES "fwprof_([a-z_]+_handler|sample)\n")
    message(FATAL_ERROR "fwprof's AUTOSTART would take no sample: the vector table does not name its "
                        "interrupt handler, which is SysTick_Handler on a Cortex-M. Give the name "
                        "that it has there, as in -DFWPROF_TIMER=fwprof_systick "
                        "-DFWPROF_TIMER_VECTOR=sys_tick_handler; or put fwprof_timer_handler in it.")
endif()
# Start-up code finds the constructors by symbols around them.
if(sections MATCHES " [.]init_array " AND NOT symbols MATCHES "init_array|[^e]ctor|[^E]CTOR")
    message(FATAL_ERROR "fwprof's AUTOSTART would never start: the start-up code runs no "
                        "constructors. Have it run .init_array, as __libc_init_array does; or call "
                        "fwprof_start yourself.")
endif()
