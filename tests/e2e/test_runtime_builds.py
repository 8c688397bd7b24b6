"""The runtime in a project with its own start-up code and no C library, built in each way."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.emulation import run
from support.fwprof import FIRMWARE, ROOT, report, shares

BARE = FIRMWARE / "bare"
RUNTIME = ROOT / "runtime"
WARNINGS = ("-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Wcast-align -Wcast-qual "
            "-Werror").split()
C_WARNINGS = ["-std=c99", "-Wstrict-prototypes", "-Wmissing-prototypes"]
GCC = "arm-none-eabi-gcc"
CLANG = "clang --target=arm-none-eabi -ffreestanding"
SEMIHOSTED = "-DFWPROF_TRANSPORT=fwprof_semihosting"


def quietly(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0 and not result.stderr, result.stdout + result.stderr


def assert_profiles(elf, board="mps2-an385"):
    run(elf, board=board)
    assert report()["total"] > 30 and shares(report())["spin"] > 0.9


@pytest.mark.parametrize("compiler, board, flags", [
    (GCC, "microbit", "-mcpu=cortex-m0 -O0"),
    (GCC, "microbit", "-mcpu=cortex-m0 -Os -flto"),
    (GCC, "mps2-an386", "-mcpu=cortex-m4 -mfloat-abi=hard -O3 -ffunction-sections"),
    (CLANG, "microbit", "-mcpu=cortex-m0 -O1"),
    (CLANG, "mps2-an385", "-mcpu=cortex-m3 -Os -flto -ffunction-sections"),
], ids=lambda value: value.split("=")[-1])
def test_no_warnings_and_no_library_from_cpp(compiler, board, flags):
    command = [*compiler.split(), *flags.split(), "-g", *WARNINGS, f"-I{RUNTIME}/include",
               f"-I{RUNTIME}/port/cortex-m"]
    sources = [source for folder in ["core", "transport", "os", "port/cortex-m"]
               for source in sorted((RUNTIME / folder).glob("*.[cS]"))]
    quietly(*command, "-c", "-fno-exceptions", "-Wno-main", "-Wno-pedantic", BARE / "aware.cpp")
    quietly(*command, *C_WARNINGS, "-c", BARE / "startup.c", *sources)
    linker = ["ld.lld"] if compiler == CLANG else [*command, "-nostdlib", "-Xlinker"]
    quietly(*linker, "--gc-sections" if "sections" in flags else "--no-gc-sections",
            f"-T{BARE}/link.ld", "-o", "app.elf", *sorted(Path().glob("*.o")))
    assert_profiles("app.elf", board)


@pytest.mark.parametrize("port, compiler", [
    ("riscv", "riscv64-unknown-elf-gcc -march=rv64imac_zicsr -mabi=lp64"),
    ("arm", f"{GCC} -mcpu=arm926ej-s")], ids=["riscv", "arm"])
def test_no_warnings_on_other_ports(port, compiler):
    quietly(*compiler.split(), "-ffreestanding", "-fsyntax-only", *WARNINGS, *C_WARNINGS,
            f"-I{RUNTIME}/include", f"-I{RUNTIME}/port/{port}",
            *(source for folder in ["core", "transport", "os", f"port/{port}"]
              for source in sorted((RUNTIME / folder).glob("*.c"))))


def test_the_tables_header_keeps_its_earlier_names():
    Path("names.c").write_text(
        '#include "fwprof.h"\n#include "fwprof_tables_format.h"\n'
        "struct fwprof_witness *check = &((struct fwprof_tables_header *)0)->anchor;\n")
    quietly(GCC, "-fsyntax-only", *WARNINGS, *C_WARNINGS, f"-I{RUNTIME}/include", "names.c")


def test_autostart_may_be_served_by_a_dispatcher_and_no_handler():
    Path("app.c").write_text("int fwprof_autostart_status;\nvoid fwprof_sample(void) {}\n")
    quietly(GCC, "-c", "app.c")
    quietly("cmake", "-DOBJDUMP=arm-none-eabi-objdump", "-DELF=app.o", "-P",
            RUNTIME / "autostart" / "check.cmake")


def test_a_copied_folder_and_its_makefile_fragment_need_no_source_change():
    shutil.copytree(RUNTIME, "vendor/fwprof")
    Path("Makefile").write_text(f"""
include vendor/fwprof/fwprof.mk
app.elf: {BARE}/startup.c {BARE}/unaware.c $(FWPROF_SOURCES) $(FWPROF_AUTOSTART)
\t{GCC} -mcpu=cortex-m3 -O2 {" ".join(WARNINGS)} $(FWPROF_CFLAGS) {SEMIHOSTED} -nostdlib \\
\t    -ffunction-sections -fdata-sections -Wl,--gc-sections -T{BARE}/link.ld -o $@ $^
""")
    quietly("make", "--no-print-directory", "-j1")
    assert_profiles("app.elf")

    symbols = subprocess.run(["nm", "app.elf"], capture_output=True, text=True).stdout
    unused = ["rtt", "pull", "stacks", "downsampling", "task_switch", "calls", "share",
              "status_text"]
    assert [name for name in unused if name in symbols] == []
    wrong = subprocess.run(["make", "FWPROF_PORT=z80"], capture_output=True, text=True)
    assert 'no port "z80"' in wrong.stderr and "cortex-m" in wrong.stderr


def with_clashing_names():
    """A project whose source and header have the names of files of the runtime."""
    Path("inc").mkdir()
    Path("inc/layout.h").write_text(f'#include "{BARE}/unaware.c"\n')
    Path("tasks.c").write_text('#include "layout.h"\n')


def test_a_makefile_with_all_its_objects_in_one_folder():
    with_clashing_names()
    Path("Makefile").write_text(f"""
include {RUNTIME}/fwprof.mk
CC = {GCC}
CFLAGS = -mcpu=cortex-m3 -Og {SEMIHOSTED} $(FWPROF_CFLAGS) -Iinc
vpath %.c {BARE}
app.elf: startup.o tasks.o $(FWPROF_OBJECTS) $(FWPROF_AUTOSTART_OBJECT)
\t$(CC) $(CFLAGS) -nostdlib -T{BARE}/link.ld -o $@ $^
""")
    quietly("make", "--no-print-directory", "-j1")
    assert_profiles("app.elf")


def test_one_cmake_call_needs_no_source_change():
    with_clashing_names()
    Path("CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER {GCC})
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(app C)
add_subdirectory({RUNTIME} fwprof)
add_executable(app {BARE}/startup.c tasks.c)
target_compile_options(app PRIVATE -mcpu=cortex-m3 -Og {SEMIHOSTED} {" ".join(WARNINGS)})
target_link_options(app PRIVATE -mcpu=cortex-m3 -nostdlib -Wl,--gc-sections -T{BARE}/link.ld)
fwprof_add_runtime(app AUTOSTART)
target_include_directories(app PRIVATE inc)
""")
    quietly("cmake", "-G", "Ninja", "-B", "build")
    quietly("cmake", "--build", "build", "-j1")
    assert_profiles("build/app")
