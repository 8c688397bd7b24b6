name: Build

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/fwprof/libraries
          key: libraries-${{ hashFiles('tools/build-libraries') }}
      - run: make test
      - run: make package test-windows
      - uses: actions/upload-artifact@v4
        with:
          name: self-contained
          path: |
            build/release/fwprof_*.deb
            build/linux/fwprof-*.tar.gz
            build/windows/fwprof-*.zip

  other-distributions:
    needs: linux
    runs-on: ubuntu-latest
    strategy:
      matrix:
        include:
          - image: fedora:latest
            install: dnf install -y diffutils qemu-system-arm-core
          - image: archlinux:latest
            install: pacman -Syu --noconfirm diffutils qemu-system-arm
    container: ${{ matrix.image }}
    steps:
      - run: ${{ matrix.install }}
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: self-contained
      - run: tar -xf linux/fwprof-*.tar.gz && tools/smoke-test fwprof-*/bin/fwprof

  windows:
    needs: linux
    runs-on: windows-latest
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - run: git config --global core.autocrlf false
        shell: bash
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          install: diffutils
          pacboy: >-
            cmake:p expat:p gcc:p hidapi:p libdwarf:p libusb:p libutf8proc:p libuv:p ncurses:p
            ninja:p pkgconf:p zlib:p zstd:p cmocka:p qemu:p
      - run: |
          cmake -S . -B build -G Ninja -DFWPROF_TESTS=ON
          cmake --build build
          ctest --test-dir build --output-on-failure
          tools/smoke-test build/fwprof.exe
          cmake --build build --target package
      - uses: actions/download-artifact@v4
        with:
          name: self-contained
      - run: cmake -E tar xf windows/fwprof-*.zip && tools/smoke-test fwprof-*/bin/fwprof.exe
      - uses: actions/upload-artifact@v4
        with:
          name: msys2
          path: build/fwprof-*.zip

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: |
          brew install cmake dwarfutils expat hidapi libusb libuv ncurses pkgconf utf8proc zstd
          brew install cmocka qemu
          brew unpack binutils --destdir build
          (cd build/binutils-*/libiberty && ./configure && make)
      - run: |
          binutils=$(echo "$PWD"/build/binutils-*)
          cmake -S . -B build/release -DFWPROF_TESTS=ON \
            -DCMAKE_PREFIX_PATH="$(brew --prefix ncurses);$(brew --prefix expat);$binutils/libiberty;$binutils"
          cmake --build build/release --parallel 4
          ctest --test-dir build/release --output-on-failure
          tools/smoke-test build/release/fwprof
          cmake --build build/release --target package
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: build/release/fwprof-*.tar.gz
