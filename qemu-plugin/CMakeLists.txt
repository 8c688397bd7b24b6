# QEMU loads these, so they are never built with the sanitizers. The second is for interface 7.
foreach(suffix "" "-7")
    set(plugin fwprof-qemu${suffix})
    add_library(${plugin} MODULE
        plugin.c api.c counter.c memory.c rtt.c sleep.c system.c task.c trace.c turns.c
        ../host/base/map.c)
    set_target_properties(${plugin} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
    target_include_directories(${plugin} PRIVATE ../host ../runtime/include)
    target_compile_options(${plugin} PRIVATE -O2)
    target_link_libraries(${plugin} PRIVATE ${CMAKE_DL_LIBS} $<$<BOOL:${WIN32}>:-static>)
    add_dependencies(fwprof ${plugin})
    install(TARGETS ${plugin} LIBRARY DESTINATION lib/fwprof)
endforeach()
target_compile_definitions(fwprof-qemu-7 PRIVATE QEMU_INTERFACE_7)
set_property(SOURCE ../host/emulator/qemu.c TARGET_DIRECTORY fwprof_host PROPERTY
    COMPILE_DEFINITIONS FWPROF_PLUGIN_SUFFIX="${CMAKE_SHARED_MODULE_SUFFIX}")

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
