# Compiles against musl, so that a static program runs on any distribution.
set(CMAKE_C_COMPILER musl-gcc)
