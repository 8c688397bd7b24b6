# Stand-ins for the programs that fwprof.exe starts, for the tests under Wine.
foreach(name bridge plugin_host console)
    add_executable(${name} ${name}.c ../../host/os/windows/fwprof.rc)
    target_link_libraries(${name} PRIVATE ws2_32 -static)
endforeach()
