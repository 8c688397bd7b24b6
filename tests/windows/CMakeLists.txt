# The programs that fwprof.exe meets in the tests under Wine.
foreach(name bridge console feeder holder plugin_host)
    add_executable(${name} ${name}.c ../../host/os/windows/fwprof.rc)
    target_link_libraries(${name} PRIVATE ws2_32 -static)
endforeach()
