if(NOT CONFIG_FWPROF)
    return()
endif()
if(NOT CONFIG_CPU_CORTEX_M OR NOT CONFIG_MULTITHREADING)
    message(FATAL_ERROR "CONFIG_FWPROF needs a Cortex-M, and threads. `fwprof record --method halt` "
                        "and `fwprof run --exact` profile this firmware as it is.")
endif()

if(CONFIG_FWPROF_EVENTS AND NOT (CONFIG_TRACING_NONE AND CONFIG_TRACING_THREAD))
    message(FATAL_ERROR "CONFIG_FWPROF_EVENTS takes the kernel's tracing hooks, so it needs "
                        "CONFIG_TRACING_THREAD, and no other tracing format: CONFIG_TRACING_NONE.")
endif()

set(runtime "${CMAKE_CURRENT_LIST_DIR}/../runtime")
file(GLOB sources "${runtime}/core/*.c" "${runtime}/transport/*.c" "${runtime}/port/cortex-m/*.[cS]")

zephyr_include_directories(include "${runtime}/include" "${runtime}/timers")
zephyr_library_named(fwprof)
zephyr_library_sources(${sources} start.c threads.c)
zephyr_library_sources_ifdef(CONFIG_FWPROF_UART uart.c)
if(CONFIG_FWPROF_EVENTS)
    zephyr_library_sources(events.c)
    if(CONFIG_TRAP_UNALIGNED_ACCESS)
        zephyr_library_compile_options(-mno-unaligned-access)
    endif()
    target_include_directories(zephyr_interface BEFORE INTERFACE "${CMAKE_CURRENT_LIST_DIR}/hooks")
endif()
zephyr_library_include_directories("${runtime}/port/cortex-m")
