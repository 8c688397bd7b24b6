pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} "${source}")
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/unit")
    target_compile_definitions(${name} PRIVATE PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name} PRIVATE fwprof_host PkgConfig::CMOCKA)
    # That one needs the simulated chip.
    if(CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT name STREQUAL test_dap)
        add_test(NAME ${name} COMMAND ${name})
    endif()
endforeach()

if(WIN32)
    add_subdirectory(windows)
endif()
# The rest serves pytest, which runs on Linux.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    return()
endif()

# Without libFuzzer the targets are still compiled, for the warnings and the linter.
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/fuzz_*.c)
foreach(source ${fuzz_targets})
    get_filename_component(name "${source}" NAME_WE)
    if(FWPROF_FUZZ)
        add_executable(${name} "${source}")
        set_target_properties(${name} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzz")
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name} OBJECT "${source}")
    endif()
    target_compile_definitions(${name} PRIVATE PROJECT_ROOT="${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name} PRIVATE fwprof_host)
endforeach()

# Small programs through which pytest reaches the library.
file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(source ${programs})
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE fwprof_host)
endforeach()

add_library(renamed_main OBJECT "${PROJECT_SOURCE_DIR}/host/cli/main.c")
target_compile_definitions(renamed_main PRIVATE main=fwprof_main)
target_compile_options(renamed_main PRIVATE -Wno-missing-prototypes)
target_link_libraries(renamed_main PRIVATE fwprof_host)
target_link_libraries(failing_allocations PRIVATE renamed_main)
target_link_options(failing_allocations PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup)

add_subdirectory(sim)
