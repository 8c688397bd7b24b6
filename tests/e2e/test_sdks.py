"""AUTOSTART and the Zephyr module, in stand-ins for the projects of SDKs."""

import re
import subprocess
from pathlib import Path

import pytest

from support.chips import (GCC, RUNTIME, WARNINGS, imported, linker_script, on_qemu, on_renode,
                           on_rp2040js, runtime_library)
from support.emulation import run, stacks
from support.events import timed
from support.fwprof import FIRMWARE, ROOT, column, report, shares
from support.image import functions, symbols
from support.process import output_of
from support.statistics import share_margin

SDKS = FIRMWARE / "sdks"
BARE = FIRMWARE / "bare"
PULL = "-DFWPROF_TRANSPORT=fwprof_pull"
CUBE = f"-mcpu=cortex-m4 -DUSE_HAL_DRIVER -I{SDKS}/cube {PULL}"
WORK_TURNS = 300 * 20000


def attempt(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    return result.returncode, " ".join((result.stdout + result.stderr).split())


def cmake_project(flags, script, body):
    Path("CMakeLists.txt").write_text(f"""
cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER {GCC})
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_FLAGS "{flags} -g -ffunction-sections")
project(app C)
add_link_options(-nostdlib -Wl,--gc-sections -T{Path(script).resolve()})
add_subdirectory({RUNTIME} fwprof)
{body}
""")
    output_of("cmake", "-G", "Ninja", "-B", "build")
    return attempt("cmake", "--build", "build", "-j1")


def cube_makefile(flags=""):
    """With the lines of the manual at its end. The rest of the runtime is built already."""
    guide = (ROOT / "docs" / "guides" / "stm32cube.md").read_text()
    lines = re.search(r"```make\n(.*?)```", guide, re.S)[1]
    Path("Makefile").write_text(f"""
TARGET = app
BUILD_DIR = .
CC = {GCC}
CFLAGS = {CUBE} {flags} -Og -g {" ".join(WARNINGS)} -MMD -MP -MF"$(@:%.o=%.d)"
OBJECTS = main.o
vpath %.c {SDKS}/cube
$(BUILD_DIR)/$(TARGET).elf: $(OBJECTS) Makefile
\t$(CC) $(OBJECTS) $(CFLAGS) -nostdlib -Wl,--gc-sections -T{linker_script(0x08000000)} -o $@
{lines.replace("fwprof/runtime", str(RUNTIME))}""")
    return attempt("make", f"FWPROF_OBJECTS={runtime_library('cortex-m4')}")


def used_timers(*names):
    Path("my board.ioc").write_bytes("".join(
        f"Mcu.IP{index}={name}\r\n" for index, name in enumerate(["RCC", *names])).encode())


def profiling_timers(elf):
    code = functions(elf)
    return [name.partition("_")[0] for name in code
            if name.startswith("TIM") and code[name] != code["unexpected"]]


def assert_true_profile(turn_ns):
    result = report()
    assert result["warnings"] == []
    assert result["total"] == pytest.approx(WORK_TURNS * turn_ns * 1e-6, rel=0.12)
    assert shares(result)["major"] == pytest.approx(0.75, abs=share_margin(0.75, result["total"]))


@pytest.mark.parametrize("used, flags, chosen", [
    ([], "", "TIM7"), (["TIM6", "TIM7"], "", "TIM5"), (["TIM7"], "-DFWPROF_TIM=4", "TIM4")])
def test_a_cubemx_makefile_takes_a_timer_that_its_project_leaves_spare(used, flags, chosen):
    used_timers(*used)
    status, printed = cube_makefile(flags)
    assert status == 0, printed
    assert profiling_timers("app.elf") == [chosen]


def test_a_cubemx_project_with_no_spare_timer_says_so():
    used_timers("TIM4", "TIM5", "TIM7")
    status, printed = cube_makefile()
    assert status and "finds no spare timer" in printed


def test_a_cubemx_cmake_project_takes_a_spare_timer_and_its_kernel_finds_the_hooks():
    used_timers("TIM7", "TIM5")
    Path("tasks.c").write_text('#include "fwprof_freertos.h"\n')
    status, printed = cmake_project(CUBE, linker_script(0x08000000), f"""
add_library(stm32cubemx INTERFACE)
add_library(FreeRTOS OBJECT tasks.c)
target_link_libraries(FreeRTOS stm32cubemx)
add_executable(app {SDKS}/cube/main.c)
fwprof_add_runtime(app AUTOSTART)""")
    assert status == 0, printed
    assert profiling_timers("build/app") == ["TIM4"]


@pytest.mark.slow
def test_the_rate_holds_when_main_changes_the_clocks():
    assert cube_makefile()[0] == 0
    elf = Path("app.elf").resolve()
    imported(elf, on_renode("stm32f4", elf, seconds=0.45))
    assert_true_profile(62.5)


@pytest.mark.slow
def test_a_project_of_the_pico_sdk_claims_an_alarm_and_is_profiled():
    status, printed = cmake_project(
        f"-mcpu=cortex-m0plus -O2 -DPICO_ON_DEVICE=1 -I{SDKS}/pico {PULL}",
        linker_script(0x10000000),
        f"add_executable(app {SDKS}/pico/main.c)\nfwprof_add_runtime(app AUTOSTART)")
    assert status == 0, printed
    assert imported("build/app", on_rp2040js("build/app"))[:2] == [1 << 1, 1]
    assert_true_profile(24)


@pytest.mark.parametrize("flags, reason", [
    (f"{GCC} -mcpu=cortex-m4 -D__ZEPHYR__", "CONFIG_FWPROF=y"),
    (f"{GCC} -mcpu=cortex-m4 -DUSE_FULL_LL_DRIVER", "needs CubeMX's main.h"),
    (f"riscv64-unknown-elf-gcc -ffreestanding -DPICO_ON_DEVICE=1 -I{SDKS}/pico", "RISC-V"),
    (f"{GCC} -mcpu=cortex-m4 -DFWPROF_EVENTS", "events need a clock"),
    (f"{GCC} -mcpu=cortex-m0 -DPICO_ON_DEVICE=1 -I{SDKS}/pico -DFWPROF_IRQS=26", "in main"),
], ids=["zephyr", "no-main.h", "hazard3", "no-clock", "pico-interrupts"])
def test_autostart_refuses_what_it_cannot_serve(flags, reason):
    status, printed = attempt(*flags.split(), "-c", RUNTIME / "autostart" / "autostart.c")
    assert status and reason in printed


def test_autostart_records_events_and_interrupts():
    output_of(GCC, "-mcpu=cortex-m3", "-O2", "-g", "-nostdlib", f"-I{RUNTIME}/include",
              f"-T{BARE}/link.ld", "-DFWPROF_TRANSPORT=fwprof_semihosting", "-DFWPROF_EVENTS",
              "-DFWPROF_EVENT_CLOCK=my_clock", "-DFWPROF_IRQS=1", BARE / "startup.c",
              BARE / "interrupted.c", RUNTIME / "autostart" / "autostart.c",
              runtime_library("cortex-m3"))
    run("a.out")
    assert [event for event in timed().sequence() if event[0] != "switch"] == [
        ("enter", 16), ("mark", "served"), ("exit", 16)]
    assert shares(report())["main"] > 0.8


def bare_sources():
    startup = (BARE / "startup.c").read_text()
    Path("renamed.c").write_text(startup.replace("SysTick_Handler}", "reset}"))
    Path("plain.c").write_text(re.sub(r"    for \(function.*\n.*\n", "", startup))
    Path("whole.c").write_text(startup + "#pragma weak SysTick_Handler\n")
    script = (BARE / "link.ld").read_text()
    Path("link.ld").write_text(re.sub(r"(\w+structors\w*) = \.;", r"PROVIDE(\1 = .);", script))
    Path("short.ld").write_text(re.sub(r"    \.init_array.*?FLASH\n", "", script, flags=re.S))


def test_autostart_in_a_cmake_library_is_not_left_out():
    bare_sources()
    status, printed = cmake_project("-mcpu=cortex-m3", "link.ld", f"""
add_executable(app whole.c {BARE}/unaware.c)
add_library(profiler STATIC)
fwprof_add_runtime(profiler AUTOSTART)
target_link_libraries(app profiler)""")
    assert status == 0, printed
    assert "fwprof_autostart_status" in [name for name, _, _ in symbols("build/app")]


def bare_makefile(source, flags, last_line):
    Path("Makefile").write_text(f"""
include {RUNTIME}/fwprof.mk
CC = {GCC}
app.elf: {source} {BARE}/unaware.c $(FWPROF_AUTOSTART)
\t@$(CC) -mcpu=cortex-m3 -O2 -ffunction-sections -nostdlib {flags} -o $@ $^ \\
\t    {runtime_library("cortex-m3")}
\t{last_line}
""")
    return attempt("make", "--no-print-directory")


GC = "-Wl,--gc-sections "


@pytest.mark.parametrize("source, flags, reason", [
    ("whole.c", GC + "-Tlink.ld", None),
    ("whole.c", "-flto -Tlink.ld", None),
    ("whole.c", "-s -Tlink.ld", None),
    ("renamed.c", GC + "-Tlink.ld", "does not name its"),
    ("renamed.c", "-Tlink.ld", "does not name its"),
    ("whole.c", "-Tlink.ld -DFWPROF_TIMER=fwprof_systick -DFWPROF_TIMER_VECTOR=misspelt",
     "does not name its"),
    ("plain.c", GC + "-Tlink.ld", "no constructors"),
    ("plain.c", "-Tshort.ld", "no constructors"),
    ("plain.c", GC + "-Tshort.ld", "KEEP .init_array|no constructors"),
], ids=str)
def test_a_link_that_would_take_no_sample_fails_with_make_and_cmake(source, flags, reason):
    bare_sources()
    by_make = bare_makefile(source, flags, "@cp $@ copy.elf\n\t$(FWPROF_CHECK)")
    by_cmake = attempt("cmake", "-DOBJDUMP=arm-none-eabi-objdump", "-DELF=copy.elf", "-P",
                       RUNTIME / "autostart" / "check.cmake")
    for status, printed in [by_make, by_cmake]:
        assert status and re.search(reason, printed) if reason else (status, printed) == (0, "")
    # Or the next `make` would pass.
    assert Path("app.elf").exists() == (reason is None)


def test_a_makefile_that_checks_nothing_is_asked_to():
    bare_sources()
    status, printed = bare_makefile("plain.c", "-Tlink.ld", "")
    assert status == 0 and printed.count("end the recipe that links with $(FWPROF_CHECK)") == 1


def zephyr(*flags):
    module = ROOT / "zephyr"
    return attempt(GCC, "-mcpu=cortex-m3", "-O2", "-g", "-Wall", "-Werror", "-nostdlib", *flags,
                   *(f"-I{folder}" for folder in [SDKS / "zephyr", RUNTIME / "include",
                                                  RUNTIME / "timers", RUNTIME / "port/cortex-m"]),
                   "-Wl,--gc-sections", f"-T{linker_script(0, '64K')}", "-o", "zephyr.elf",
                   SDKS / "zephyr" / "kernel.c", *sorted(module.glob("*.c")),
                   runtime_library("cortex-m3"))


def test_the_zephyr_module_names_threads_and_sends_their_stacks():
    status, printed = zephyr("-DCONFIG_FWPROF_UART")
    assert status == 0, printed
    assert imported("zephyr.elf", on_qemu("mps2-an385", "zephyr.elf"))[0] == 0
    result = report("--by", "task")
    threads = column(result)
    for name, share in {"sensor": 0.4, "early": 0.2, "later": 0.2, "[interrupts]": 0.2}.items():
        assert threads[name] / result["total"] == pytest.approx(
            share, abs=share_margin(share, result["total"]))
    found = {stack for stack in stacks("profile.fwprof") if stack[-1] in ("major", "minor")}
    assert found == {("heavy", "major"), ("light", "ask", "minor"),
                     ("light", "ask", "service", "minor")}


def test_the_zephyr_module_says_when_it_has_no_timer():
    status, printed = zephyr("-DCONFIG_FWPROF_RTT")
    assert status == 0, printed
    status, printed = zephyr("-DCONFIG_FWPROF_RTT", "-DNO_TIMERS")
    assert status and "finds no spare timer" in printed
