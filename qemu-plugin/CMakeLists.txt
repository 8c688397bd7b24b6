# QEMU loads this, so it is never built with the sanitizers, and QEMU supplies the missing symbols.
add_library(fwprof_qemu MODULE
    plugin.c counter.c memory.c rtt.c sleep.c task.c trace.c turns.c ../host/base/map.c)
set_target_properties(fwprof_qemu PROPERTIES
    PREFIX "" OUTPUT_NAME fwprof-qemu SUFFIX .so C_VISIBILITY_PRESET hidden)
target_include_directories(fwprof_qemu PRIVATE ../host ../runtime/include)
target_compile_options(fwprof_qemu PRIVATE -O2)
target_link_libraries(fwprof_qemu PRIVATE ${CMAKE_DL_LIBS})
target_link_options(fwprof_qemu PRIVATE "$<$<PLATFORM_ID:Darwin>:-undefined;dynamic_lookup>")
add_dependencies(fwprof fwprof_qemu)
install(TARGETS fwprof_qemu LIBRARY DESTINATION lib/fwprof)

# Each boards/NAME/board.ini is a row of the table in host/emulator/qemu.c.
file(GLOB boards CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/boards/*/board.ini")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${boards})
set(rows "")
foreach(board ${boards})
    string(REGEX REPLACE ".*/([^/]+)/board\\.ini$" "\\1" name "${board}")
    file(STRINGS "${board}" fields REGEX "^qemu_(machine|arguments|loader|serial|wire) *=")
    list(TRANSFORM fields REPLACE "^qemu_([a-z]+) *= *(.*)$" ".\\1 = \"\\2\"")
    list(JOIN fields ", " fields)
    if(fields MATCHES "\\.machine = \"[^\"]")
        string(APPEND rows "{.name = \"${name}\", ${fields}},\n")
    endif()
endforeach()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/host/qemu_boards.inc" CONTENT "${rows}" @ONLY)
