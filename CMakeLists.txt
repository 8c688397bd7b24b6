cmake_minimum_required(VERSION 3.20)

# A firmware project that pulls this tree in wants the runtime, and no host code.
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    add_subdirectory(runtime)
    return()
endif()

project(fwprof VERSION 0.1.0 DESCRIPTION "Profiler for firmware" LANGUAGES C)

option(FWPROF_TESTS "Build the tests and the simulated chip" OFF)
option(FWPROF_STRICT "Treat warnings as errors" OFF)
option(FWPROF_SANITIZE "Build the host code with ASan and UBSan" OFF)
option(FWPROF_FUZZ "Build the libFuzzer targets; needs Clang and FWPROF_SANITIZE" OFF)
option(FWPROF_FUZZ_DEEP "Let the libFuzzer targets trace comparisons too" OFF)
set(FWPROF_BUNDLE "" CACHE PATH "Link statically, to the libraries of tools/build-libraries there")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

add_compile_definitions(_XOPEN_SOURCE=700 _DEFAULT_SOURCE _FILE_OFFSET_BITS=64)
if(WIN32)
    # Without WIN32_NO_STATUS, <windows.h> would give STATUS_TIMEOUT a value of its own.
    add_compile_definitions(
        _WIN32_WINNT=0x0a00 WIN32_LEAN_AND_MEAN WIN32_NO_STATUS __USE_MINGW_ANSI_STDIO=1)
    enable_language(RC)
elseif(APPLE)
    add_compile_definitions(_DARWIN_C_SOURCE)
endif()
add_compile_options(
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings
    -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers
    $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
    $<$<BOOL:${FWPROF_STRICT}>:-Werror>)
if(MINGW)
    # Its isnan and isfinite have a branch for float, which is warned of even for a double.
    add_compile_options(-Wno-float-conversion)
endif()

if(FWPROF_BUNDLE)
    set(CMAKE_FIND_ROOT_PATH "${FWPROF_BUNDLE}")
    set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
    set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
    set(CMAKE_PREFIX_PATH "${FWPROF_BUNDLE}")
    set(ENV{PKG_CONFIG_LIBDIR} "${FWPROF_BUNDLE}/lib/pkgconfig")
endif()
find_package(PkgConfig REQUIRED)
add_subdirectory(host)
add_subdirectory(host/view/html/web)
add_subdirectory(qemu-plugin)
include(cmake/install.cmake)
if(FWPROF_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
