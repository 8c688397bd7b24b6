# cmake -DOBJDUMP=program -DELF=file -P check.cmake
#
# Fails where the linked firmware shows that AUTOSTART can take no sample. check.sh does the same
# for Make.

execute_process(COMMAND "${OBJDUMP}" -h "${ELF}" OUTPUT_VARIABLE sections ERROR_QUIET)
execute_process(COMMAND "${OBJDUMP}" -t "${ELF}" OUTPUT_VARIABLE symbols ERROR_QUIET)
# Without those of files and of sections. A stripped ELF has none, and tells nothing.
string(REGEX REPLACE "\n[0-9a-f]+ l    d[^\n]*" "" symbols "${symbols}")
string(REGEX MATCH "\n[0-9a-f]+ [lg ].*" symbols "${symbols}")
if(NOT symbols)
    return()
endif()

# Whether the handler's address, with its Thumb bit, is among the words that are loaded.
function(is_in_a_table address result)
    math(EXPR word "0x1${address} | 1" OUTPUT_FORMAT HEXADECIMAL)
    string(SUBSTRING "${word}" 3 8 word)
    string(REGEX REPLACE "(..)(..)(..)(..)" "\\4\\3\\2\\1" swapped "${word}")
    string(REGEX MATCHALL "\n *[0-9]+ [^\n]*(\n[^\n]* LOAD|TEXT|DATA)" loaded "${sections}")
    list(TRANSFORM loaded REPLACE "^\n *[0-9]+ ([^ ]+).*" "--section=\\1")
    execute_process(COMMAND "${OBJDUMP}" -s ${loaded} "${ELF}" OUTPUT_VARIABLE words ERROR_QUIET)
    string(REGEX MATCH "[0-9a-f] (${word}|${swapped}) " found "${words}")
    set(${result} "${found}" PARENT_SCOPE)
endfunction()

if(NOT symbols MATCHES "fwprof_autostart_status")
    message(FATAL_ERROR "fwprof's AUTOSTART was left out of the link. Have the linker script KEEP "
                        ".init_array, and the start-up code run it.")
endif()
# Behind a dispatcher, the program calls fwprof_sample itself.
string(REGEX MATCH "fwprof_([a-z_]+_handler|sample)\n" is_served "${symbols}")
if(symbols MATCHES "\n([0-9a-f]+) [^\n]*fwprof_autostart_vector\n")
    is_in_a_table(${CMAKE_MATCH_1} is_served)
endif()
if(NOT is_served)
    message(FATAL_ERROR "fwprof's AUTOSTART would take no sample: the vector table does not name its "
                        "interrupt handler, which is SysTick_Handler on a Cortex-M. Give the name "
                        "that it has there, as in -DFWPROF_TIMER=fwprof_systick "
                        "-DFWPROF_TIMER_VECTOR=sys_tick_handler; or put fwprof_timer_handler in it.")
endif()
# Start-up code finds the constructors by symbols around them.
if(sections MATCHES " [.]init_array " AND NOT symbols MATCHES "init_array[^\t\n]*\n|[^e]ctor|[^E]CTOR")
    message(FATAL_ERROR "fwprof's AUTOSTART would never start: the start-up code runs no "
                        "constructors. Have it run .init_array, as __libc_init_array does; or call "
                        "fwprof_start yourself.")
endif()
