# fwprof_add_runtime(TARGET [PORT name] [AUTOSTART])
#
# Adds the runtime's sources to a firmware's target, so that they get its flags. PORT names a folder
# of port/; by default the compiler is asked. AUTOSTART starts the profiler before main.
#
# This file builds nothing by itself. add_subdirectory, FetchContent and find_package all read it.

cmake_policy(VERSION 3.18...3.25)

# Which port suits the compiler, given the project's flags and those of the target.
function(_fwprof_find_port target result)
    get_target_property(options ${target} COMPILE_OPTIONS)
    separate_arguments(flags NATIVE_COMMAND "${CMAKE_C_FLAGS}")
    if(options)
        list(FILTER options INCLUDE REGEX "^(-m|--target)")
        list(APPEND flags ${options})
    endif()
    if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILER_ID MATCHES "Clang")
        list(APPEND flags "--target=${CMAKE_C_COMPILER_TARGET}")
    endif()
    execute_process(
        COMMAND "${CMAKE_C_COMPILER}" ${flags} -ffreestanding -dM -E
                "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include/fwprof.h"
        OUTPUT_VARIABLE macros ERROR_QUIET)
    # With no CPU among those flags, an Arm compiler describes its default, which nobody uses.
    if(macros MATCHES "#define __arm__ " AND NOT flags MATCHES "-mcpu|-march|--target")
        string(APPEND macros "#define FWPROF_SYSTICK_HANDLER(")
    endif()
    foreach(row "FWPROF_SYSTICK_HANDLER=cortex-m" "__arm__=arm" "__riscv=riscv" "__PPC__=powerpc"
            "__mips__=mips" "__mcoldfire__=coldfire" "__sh__=sh4" "__bfin__=blackfin")
        string(REPLACE "=" ";" row "${row}")
        list(GET row 0 macro)
        if(macros MATCHES "#define ${macro}[ (]")
            list(GET row 1 port)
            set(${result} ${port} PARENT_SCOPE)
            return()
        endif()
    endforeach()
    message(FATAL_ERROR "fwprof cannot tell the CPU of ${target} from ${CMAKE_C_COMPILER}; "
                        "name it, as in fwprof_add_runtime(${target} PORT cortex-m)")
endfunction()

function(_fwprof_add_autostart target)
    set(folder "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/autostart")
    get_target_property(home ${target} SOURCE_DIR)

    # STM32CubeMX's description of the project tells which timers are spare.
    file(GLOB descriptions "${home}/*.ioc")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${descriptions})
    foreach(description IN LISTS descriptions)
        file(READ "${description}" text)
        string(REGEX MATCHALL "=TIM[0-9]+" used "${text}")
        list(TRANSFORM used REPLACE "=" "FWPROF_USED_")
        set_property(SOURCE "${folder}/autostart.c" TARGET_DIRECTORY ${target} APPEND PROPERTY
                     COMPILE_DEFINITIONS ${used})
    endforeach()

    get_target_property(type ${target} TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
        # Nothing calls it, so the linker would leave it in the library.
        target_link_options(${target} INTERFACE "LINKER:--undefined=fwprof_autostart_status")
    elseif(type STREQUAL "EXECUTABLE" AND CMAKE_OBJDUMP AND home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
        add_custom_command(TARGET ${target} POST_BUILD VERBATIM
                           COMMAND "${CMAKE_COMMAND}" "-DOBJDUMP=${CMAKE_OBJDUMP}"
                                   "-DELF=$<TARGET_FILE:${target}>" -P "${folder}/check.cmake")
    endif()
endfunction()

function(fwprof_add_runtime target)
    cmake_parse_arguments(PARSE_ARGV 1 given "AUTOSTART" "PORT" "")
    set(root "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
    if(given_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "fwprof_add_runtime takes PORT and AUTOSTART, and not "
                            "${given_UNPARSED_ARGUMENTS}")
    endif()
    if(NOT given_PORT)
        _fwprof_find_port(${target} given_PORT)
    endif()
    set(port "${root}/port/${given_PORT}")
    if(NOT EXISTS "${port}/fwprof_cpu.h")
        file(GLOB ports RELATIVE "${root}/port" "${root}/port/*")
        list(JOIN ports ", " ports)
        message(FATAL_ERROR "fwprof has no port \"${given_PORT}\"; it has ${ports}")
    endif()

    file(GLOB sources "${root}/core/*.c" "${root}/transport/*.c" "${root}/os/*.c" "${port}/*.c")
    if(given_AUTOSTART)
        list(APPEND sources "${root}/autostart/autostart.c")
        _fwprof_add_autostart(${target})
    endif()
    # The C compiler assembles these, so that the project need not enable ASM or repeat its flags.
    file(GLOB assembly "${port}/*.S")
    set_source_files_properties(${assembly} TARGET_DIRECTORY ${target} PROPERTIES
                                LANGUAGE C COMPILE_OPTIONS "-xassembler-with-cpp")
    set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES
                                COMPILE_OPTIONS "-ffunction-sections;-fdata-sections")
    # For our sources alone, so that the port's timer.h or layout.h hides none of the project's.
    set_source_files_properties(${sources} ${assembly} TARGET_DIRECTORY ${target} PROPERTIES
                                INCLUDE_DIRECTORIES "${port}")
    target_sources(${target} PRIVATE ${sources} ${assembly})
    target_include_directories(${target} PRIVATE "${root}/include" "${root}/timers")
    # CubeMX and FreeRTOS build the kernel apart, and its configuration may include our hooks.
    foreach(shared stm32cubemx freertos_config)
        if(TARGET ${shared})
            target_include_directories(${shared} INTERFACE "${root}/include")
        endif()
    endforeach()
endfunction()
