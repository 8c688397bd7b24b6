# Compiles against musl, so that a static program runs on any distribution.
set(CMAKE_C_COMPILER musl-gcc)
# Its ioctl and FD_SET have other types than the warnings expect.
set(CMAKE_C_FLAGS_INIT "-Wno-overflow -Wno-sign-conversion")
