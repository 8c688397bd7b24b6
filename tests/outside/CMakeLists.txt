# A firmware project that takes the runtime from a git URL, or else from an installed fwprof.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS "-mcpu=cortex-m3 -mthumb -O2 -g -Wall -Wextra -Werror")
project(outside C)

if(FWPROF_URL)
    include(FetchContent)
    FetchContent_Declare(fwprof GIT_REPOSITORY "${FWPROF_URL}" GIT_TAG main)
    FetchContent_MakeAvailable(fwprof)
else()
    find_package(fwprof 0.1 REQUIRED)
endif()

add_executable(app.elf app.c)
target_link_options(app.elf PRIVATE -nostdlib -Wl,--gc-sections "-T${PROJECT_SOURCE_DIR}/app.ld")
fwprof_add_runtime(app.elf)
