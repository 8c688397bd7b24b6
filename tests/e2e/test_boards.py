"""tools/build-firmware, and what each board gives to a program."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.boards import BOARDS, TESTED_BOARDS, board_settings, host_output, run_alone
from support.fwprof import FIRMWARE, ROOT, build_firmware, column, fwprof, report, shares
from support.statistics import share_margin

WORKLOAD = FIRMWARE / "conformance" / "workload.c"
UNDEFINED_INSTRUCTION = {
    "cortex-m": "udf 0", "arm": ".word 0xe7f000f0", "riscv": "unimp", "powerpc": ".long 0",
    "mips": ".word 0x70000030", "coldfire": "illegal", "sh4": ".word 0xfffd",
    "blackfin": ".long 0xffffffff, 0xffffffff"}
# Flags for a CPU with an FPU, as docs/reference/cpus.md gives them, and the names of its registers.
HARD_FLOAT = {
    "virt-a15": (["-mcpu=cortex-a15", "-mfloat-abi=hard", "-mfpu=vfpv4", "-mgeneral-regs-only"],
                 r"\b[sdq]\d+,"),
    "virt-rv64": (["-march=rv64imafdc", "-mabi=lp64d"], r"\bf[tsa]\d+,"),
    "ppce500": (["-mcpu=e500mc", "-mhard-float"], r"\bf\d+,"),
    "malta": (["-mhard-float"], r"\$f\d+"),
}


def build(*arguments, status=0, program=ROOT / "tools" / "build-firmware", **options):
    result = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True,
                            **options)
    assert result.returncode == status, result.stderr
    return result


def board_tool(board, name, *arguments):
    return subprocess.check_output([board_settings(board)["tool_prefix"] + name, *arguments],
                                   text=True)


@pytest.mark.parametrize("board", TESTED_BOARDS)
def test_library_and_arithmetic_agree_with_the_host(board):
    status, output = run_alone(board, build_firmware("conformance/library.c", board=board))
    assert status == 3
    assert host_output("conformance/library.c") in output.decode()


@pytest.mark.parametrize("board", TESTED_BOARDS)
def test_a_fault_is_reported_with_its_address(board):
    instruction = UNDEFINED_INSTRUCTION[board_settings(board)["port"]]
    Path("fault.c").write_text(f'int main(void) {{ __asm__ volatile("{instruction}"); }}')
    build("--board", board, "--profile", "none", "-o", "fault.elf", "fault.c")
    status, output = run_alone(board, "fault.elf")
    pc = re.search(rb"firmware fault: .* at pc (0x\w+)", output)[1].decode()
    assert status == 70
    assert board_tool(board, "addr2line", "-fe", "fault.elf", pc).split()[0] == "main"


@pytest.mark.parametrize("board", [board for board in TESTED_BOARDS
                                   if board_settings(board)["port"] != "cortex-m"])
def test_the_runtime_needs_no_library(board):
    objects = runtime_objects(board, "-DFWPROF_TIMED")
    wanted = board_tool(board, "nm", "--undefined-only", *objects)
    assert [name for name in re.findall(r"U (\S+)", wanted)
            if not re.search("fwprof_|__cyg_profile", name)] == []


def runtime_objects(board, *flags):
    """The objects that tools/build-firmware makes of the runtime; the link need not succeed."""
    Path("empty.c").write_text("int main(void) { return 0; }")
    command = [ROOT / "tools" / "build-firmware", "--board", board, "--profile", "none",
               "--runtime", "-v", "-o", "empty.elf", "empty.c", "--", *flags]
    link = subprocess.run(command, capture_output=True, text=True).stderr
    assert "warning" not in link.partition("--gc-sections")[0]
    objects = re.findall(r"\S+/objects/\S+\.o\b", link[link.rindex("--gc-sections"):])
    return [path for path in objects if f"{ROOT}/runtime".encode() in Path(path).read_bytes()
            and f"{ROOT}/boards".encode() not in Path(path).read_bytes()]


@pytest.mark.parametrize("board", HARD_FLOAT)
def test_the_runtime_leaves_floating_point_registers_alone(board):
    flags, register = HARD_FLOAT[board]
    runtime = ROOT / "runtime"
    board_tool(board, "gcc", *flags, "-O2", "-ffreestanding", "-nostdlib", "-r", "-DFWPROF_TIMED",
               f"-I{runtime}/port/{board_settings(board)['port']}", *runtime.glob("core/*.c"))
    code = board_tool(board, "objdump", "-d", "--no-show-raw-insn", "a.out")
    assert "<fwprof_sample>" in code and "<fwprof_count_call>" in code
    assert re.findall(f".*{register}.*", code) == []


@pytest.mark.parametrize("board", ["microbit", "virt-rv64"])
def test_cpp_constructs_and_destroys(board):
    Path("app.cpp").write_text("""
        #include <stdio.h>
        struct Shape { virtual ~Shape() { puts("gone"); } virtual int sides() = 0; };
        struct Square : Shape { Square() { puts("made"); } int sides() { return 4; } } square;
        Shape *volatile shape;
        int main() { shape = new Square; int sides = shape->sides(); delete shape; return sides; }
        """)
    build("--board", board, "--profile", "none", "-o", "app.elf", "app.cpp")
    status, output = run_alone(board, "app.elf")
    assert status == 4
    assert b"made\nmade\ngone\ngone\n" in output


def test_a_program_may_bring_its_own_library_functions():
    Path("own.c").write_text("""
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        size_t strlen(const char *text) { return 2; }
        void *malloc(size_t size) { return NULL; }
        int puts(const char *text) { return 5; }
        int main(void) { return strlen("") + puts("") + !calloc(1, 1); }""")
    build("--board", "virt-rv32", "--profile", "none", "-o", "app.elf", "own.c", "--",
          "-fno-builtin")
    assert run_alone("virt-rv32", "app.elf")[0] == 8


def test_calls_are_counted_with_link_time_optimisation():
    fwprof("run", build_firmware("two_callers.c", profile="calls", flags=["-flto", "-DROUNDS=7"]),
           "--machine", "mps2-an385")
    assert column(report(), "calls")["shared"] == 14


def test_a_program_that_handles_systick_is_sampled_inside_that_handler():
    Path("tick.c").write_text("""
        #include "board.h"
        static volatile int ticks;
        void SysTick_Handler(void) { for (volatile int i = 0; i < 2000; i++) {} ticks++; }
        int main(void)
        {
            BOARD_REGISTER32(0xe000e014) = BOARD_CPU_HZ / 1000;
            BOARD_REGISTER32(0xe000e010) = 7;
            while (ticks < 100) {}
            BOARD_REGISTER32(0xe000e010) = 0;
        }""")
    build("--board", "mps2-an385", "--profile", "sample", "-o", "app.elf", "tick.c")
    fwprof("run", "app.elf", "--machine", "mps2-an385")
    result = report()
    assert result["seconds"] == pytest.approx(0.1, rel=0.05)
    assert column(result)["SysTick_Handler"] > 330
    assert "[masked]" not in column(result)


@pytest.mark.parametrize("board, options", [
    ("mps2-an505", ["--timer", "nmi"]), ("mps2-an385", ["--timer", "timer", "--transport", "uart"]),
    ("microbit", ["--timer", "systick", "--memory", 512])])
def test_other_timers_and_wires_keep_the_rate(board, options):
    exact = build_firmware(WORKLOAD, board=board, flags=["-DROUNDS=8"])
    fwprof("run", exact, "--machine", board, "--exact")
    seconds = column(report())["shared_leaf"] * 32e-9 * 2000 / 8
    elf = build_firmware(WORKLOAD, board=board, profile="sample",
                         options=["--rate", 5000, *options], flags=["-DROUNDS=2000"])
    assert "checksum" in fwprof("run", elf, "--machine", board).stdout
    result = report()
    assert result["rate"] == 5000
    share = shares(result)["shared_leaf"]
    margin = min(0.08, share_margin(share, result["total"]) / share + 0.01)
    assert column(result)["shared_leaf"] / 5000 == pytest.approx(seconds, rel=margin)


def test_an_impossible_rate_stops_the_program():
    elf = build_firmware(WORKLOAD, profile="sample", options=["--rate", 20_000_000])
    status, output = run_alone("mps2-an385", elf)
    assert status == 70
    assert b"check --rate" in output and b"checksum" not in output


@pytest.mark.parametrize("arguments, status, message", [
    ("--board nucleo --profile none app.c", 2, "mps2-an385"),
    ("--board microbit --profile timed --rate 5 app.c", 2, "--rate does not go with"),
    ("--board microbit --profile stacks --keep app.c", 2, "--keep does not go with"),
    ("--board microbit --profile sample --rate 0 app.c", 2, "--rate"),
    ("--board microbit --profile sample --keep --transport rtt app.c", 2, "takes no --transport"),
    ("--board microbit --profile sample --timer nmi app.c", 1, "it has timer, systick"),
    ("--board r2d --profile sample --transport semihosting app.c", 1, "has no semihosting"),
    ("--board microbit --profile none gone.c", 1, "no source file gone.c"),
    ("--board microbit --profile none app.c -- -Dmain=+", 1, "app.elf was not built"),
    ("--board microbit --profile none app.c -o app.c", 1, "would overwrite the source"),
])
def test_wrong_usage_names_the_cause(arguments, status, message):
    Path("app.c").write_text("int main(void) { return 0; }")
    assert message in build("-o", "app.elf", *arguments.split(), status=status).stderr
    assert not Path("app.elf").exists() and "main" in Path("app.c").read_text()


def test_a_missing_compiler_names_its_package():
    result = build("--board", "malta", "--profile", "none", "-o", "app.elf", WORKLOAD, status=1,
                   env={"PATH": "/nowhere", "FWPROF_CACHE": os.getcwd()})
    assert "gcc-mips-linux-gnu" in result.stderr


def test_a_copy_elsewhere_works_and_its_cache_follows_changes():
    copy = Path("with space").resolve()
    for folder in ["boards", "runtime", "tools"]:
        shutil.copytree(ROOT / folder, copy / folder)
    Path("abort.c").write_text("#include <stdlib.h>\nint main(void) { abort(); }")
    start = copy / "boards" / "common" / "freestanding" / "start.c"
    for status in [134, 99]:
        start.write_text(start.read_text().replace("STATUS = 134", f"STATUS = {status}"))
        build("--board", "virt-rv32", "--profile", "none", "-o", "app.elf", "abort.c",
              program=copy / "tools" / "build-firmware",
              env={**os.environ, "FWPROF_CACHE": os.getcwd()})
        assert run_alone("virt-rv32", "app.elf")[0] == status


def test_the_template_port_compiles_and_lacks_nothing():
    runtime = ROOT / "runtime"
    sources = [*runtime.glob("core/*.c"), *runtime.glob("transport/*.c"),
               *runtime.glob("port/template/*.[cS]")]
    subprocess.run(["riscv64-unknown-elf-gcc", "-ffreestanding", "-nostdlib", "-Wall", "-Wextra",
                    "-Werror", f"-I{runtime}/port/template", "-Wl,-efwprof_start", *sources],
                   check=True)


def test_the_manual_describes_every_board():
    rows = re.findall(r"^\| `([\w-]+)` \|[^|]*\|[^|]*\| (newlib|small) \| ([^|]*) \| (\w+) \|",
                      (ROOT / "docs" / "reference" / "boards.md").read_text(), re.MULTILINE)
    assert sorted(row[0] for row in rows) == BOARDS
    for board, library, timers, wire in rows:
        settings = board_settings(board)
        assert (library == "newlib") == ("newlib" in settings["uses"])
        assert timers.split(", ") == settings["timers"].split()
        assert wire == settings.get("qemu_wire", "uart")
