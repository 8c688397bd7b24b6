find_package(ZLIB REQUIRED)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET
    expat libusb-1.0 libutf8proc libuv>=1.41 libzstd ncursesw)
pkg_search_module(HIDAPI REQUIRED IMPORTED_TARGET hidapi-hidraw hidapi hidapi-libusb)
# Debian 12's libdwarf and libiberty come without pkg-config files.
find_path(LIBDWARF_INCLUDE_DIR libdwarf.h PATH_SUFFIXES libdwarf-2 libdwarf-0 libdwarf REQUIRED)
find_library(LIBDWARF_LIBRARY dwarf REQUIRED)
find_path(LIBIBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(LIBIBERTY_LIBRARY iberty PATH_SUFFIXES binutils REQUIRED)

# ncurses asks for an older X/Open than the project does.
list(FILTER PACKAGES_CFLAGS_OTHER EXCLUDE REGEX "_SOURCE")
set_property(TARGET PkgConfig::PACKAGES PROPERTY INTERFACE_COMPILE_OPTIONS ${PACKAGES_CFLAGS_OTHER})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "/host/(cli/main|os/posix/[a-z_]+)\\.c$")
else()
    list(FILTER sources EXCLUDE REGEX "/host/(cli/main|os/windows/[a-z_]+)\\.c$")
endif()

# Each cli/commands/NAME.c is a row of the command table.
set(commands ${sources})
list(FILTER commands INCLUDE REGEX "/cli/commands/[a-z]+\\.c$")
list(TRANSFORM commands REPLACE ".*/([a-z]+)\\.c$" "\\1")
set(FWPROF_COMMANDS ${commands} PARENT_SCOPE)
list(TRANSFORM commands REPLACE ".+" "COMMAND(\\0)\n")
string(JOIN "" rows ${commands})
file(CONFIGURE OUTPUT command_list.inc CONTENT "${rows}")

add_library(fwprof_host STATIC ${sources})
target_include_directories(fwprof_host
    PUBLIC . "${PROJECT_SOURCE_DIR}/runtime/include"
    PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(fwprof_host SYSTEM
    PUBLIC "${LIBDWARF_INCLUDE_DIR}" "${LIBIBERTY_INCLUDE_DIR}")
target_compile_definitions(fwprof_host PUBLIC FWPROF_RELEASE="${PROJECT_VERSION}")
target_link_libraries(fwprof_host PUBLIC
    "${LIBDWARF_LIBRARY}" "${LIBIBERTY_LIBRARY}" PkgConfig::PACKAGES PkgConfig::HIDAPI
    ZLIB::ZLIB m)

if(WIN32)
    # Every program needs the manifest as its own.
    target_sources(fwprof_host INTERFACE os/windows/fwprof.rc)
    target_link_libraries(fwprof_host PUBLIC winmm ws2_32)
else()
    find_package(Threads REQUIRED)
    target_link_libraries(fwprof_host PUBLIC Threads::Threads)
endif()
if(FWPROF_BUNDLE)
    target_compile_definitions(fwprof_host PUBLIC NCURSES_STATIC UTF8PROC_STATIC XML_STATIC)
    target_link_libraries(fwprof_host PUBLIC ${PACKAGES_STATIC_LIBRARIES} ${HIDAPI_STATIC_LIBRARIES})
    target_link_directories(fwprof_host PUBLIC "${FWPROF_BUNDLE}/lib")
    target_link_options(fwprof_host PUBLIC -static LINKER:--gc-sections)
endif()

if(FWPROF_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(fwprof_host PUBLIC ${sanitizers} -fno-omit-frame-pointer)
    target_link_options(fwprof_host PUBLIC ${sanitizers})
    # A static ASan lets the tests preload their stand-ins for USB.
    target_link_options(fwprof_host PUBLIC $<$<C_COMPILER_ID:GNU>:-static-libasan>
        $<$<C_COMPILER_ID:GNU>:-static-libubsan>)
endif()
if(FWPROF_FUZZ)
    target_compile_options(fwprof_host PUBLIC -fsanitize=fuzzer-no-link)
    # Tracing comparisons guides a long run of a fuzzer, and slows every other test.
    if(NOT FWPROF_FUZZ_DEEP)
        target_compile_options(fwprof_host PUBLIC
            -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
    endif()
endif()

add_executable(fwprof cli/main.c)
target_link_libraries(fwprof PRIVATE fwprof_host)
