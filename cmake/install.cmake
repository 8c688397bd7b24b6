# What `cmake --install` and every package put in place.
include(GNUInstallDirs)
set(shared "${CMAKE_INSTALL_DATADIR}/fwprof")

install(TARGETS fwprof)
install(DIRECTORY runtime zephyr boards gdb DESTINATION "${shared}")
install(PROGRAMS tools/build-firmware DESTINATION "${shared}/tools")
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES packaging/third-party.md TYPE DOC)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    install(FILES /usr/share/doc/libiberty-dev/copyright OPTIONAL
        DESTINATION "${CMAKE_INSTALL_DOCDIR}/licences" RENAME libiberty.txt)
    install(FILES packaging/60-fwprof.rules DESTINATION lib/udev/rules.d)
endif()

# The program writes its own man pages and completions, so they cannot differ from --help.
function(install_help destination name)
    set(file "${PROJECT_BINARY_DIR}/help/${name}")
    add_custom_command(OUTPUT "${file}" DEPENDS fwprof
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${PROJECT_BINARY_DIR}/help"
        COMMAND fwprof help ${ARGN} > "${file}")
    target_sources(help_files PRIVATE "${file}")
    install(FILES "${file}" DESTINATION "${destination}")
endfunction()

if(NOT CMAKE_CROSSCOMPILING AND NOT FWPROF_TESTS)
    add_custom_target(help_files ALL)
    install_help("${CMAKE_INSTALL_MANDIR}/man1" fwprof.1 --man)
    foreach(command ${FWPROF_COMMANDS})
        install_help("${CMAKE_INSTALL_MANDIR}/man1" fwprof-${command}.1 ${command} --man)
    endforeach()
    install_help("${CMAKE_INSTALL_DATADIR}/bash-completion/completions" fwprof --completion bash)
    install_help("${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions" _fwprof --completion zsh)
    install_help("${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d" fwprof.fish --completion fish)
endif()

# find_package(fwprof) gives a firmware project the runtime. That is source, so it suits any CPU.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(fwprof-config-version.cmake
    COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/fwprof-config.cmake "${PROJECT_BINARY_DIR}/fwprof-config-version.cmake"
    DESTINATION "${shared}/cmake")

if(WIN32)
    set(CPACK_GENERATOR ZIP)
elseif(APPLE)
    set(CPACK_GENERATOR TGZ)
else()
    set(CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The fwprof authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Samples firmware through a debugger, from a timer on the target or under QEMU, counts and\ntimes its calls, and shows or exports the result.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils-multiarch, qemu-system-arm")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc-arm-none-eabi, libnewlib-arm-none-eabi, openocd, python3")
include(CPack)
