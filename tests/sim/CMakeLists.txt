# The rig is not under test, and OpenOCD loads a part of it: always optimised, never sanitized.
pkg_check_modules(UNICORN REQUIRED IMPORTED_TARGET unicorn)
pkg_check_modules(LIBUSB REQUIRED libusb-1.0)

file(GLOB chip_sources CONFIGURE_DEPENDS *.c)
add_executable(simulated-chip ${chip_sources})
target_link_libraries(simulated-chip PRIVATE PkgConfig::UNICORN)

add_library(simulated-usb MODULE usb/probes.c usb/hidapi.c usb/libusb.c)
target_include_directories(simulated-usb SYSTEM
    PRIVATE ${LIBUSB_INCLUDE_DIRS} ${HIDAPI_INCLUDE_DIRS})

add_library(plugin-interface-7 MODULE qemu/plugin_interface_7.c)
target_link_libraries(plugin-interface-7 PRIVATE ${CMAKE_DL_LIBS})

foreach(target simulated-chip simulated-usb)
    target_compile_options(${target} PRIVATE -O2)
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/host")
endforeach()
