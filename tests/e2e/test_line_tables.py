"""Every address has the line that the raw line table gives it, as llvm-dwarfdump prints that."""

import posixpath
import re
from pathlib import Path

import pytest

from support import workloads
from support.boards import TESTED_BOARDS
from support.fwprof import build_firmware
from support.image import ask, functions, resolve, symbols
from support.process import output_of
from support.symbols import GCC, SOURCES


def sequences_of(elf):
    """Lists of (address, path, line). The last of each is just past the code."""
    for table in output_of("llvm-dwarfdump", "--debug-line", elf).split("debug_line[")[1:]:
        folders = dict(re.findall(r'include_directories\[ *(\d+)\] = "(.*)"', table))
        files = {number: posixpath.normpath(posixpath.join(folders.get(folder, ""), name))
                 for number, name, folder in re.findall(
                     r'file_names\[ *(\d+)\]:\s+name: "(.*)"\s+dir_index: (\d+)', table)}
        rows = []
        for address, line, file, flags in re.findall(r"^0x(\w+) +(\d+) +\d+ +(\d+)(.*)", table,
                                                     re.MULTILINE):
            rows.append((int(address, 16), files.get(file), int(line)))
            if "end_sequence" in flags:
                yield rows
                rows = []


def check_every_address(elf):
    """Gives the lines by address. Code at 0 is left out: there the table alone cannot tell."""
    code = {at for _, value, size in symbols(elf, "FUNC")
            for at in range(value & ~1, (value & ~1) + size, 2)}
    expected = {at: (path, line) for rows in sequences_of(elf) if rows[0][0]
                for (start, path, line), (end, _, _) in zip(rows, rows[1:])
                for at in range(start & ~1, end & ~1, 2) if at in code}
    lowest = min(expected)
    addresses = sorted(at for at in code if at >= lowest)
    for at, place in zip(addresses, resolve(elf, addresses), strict=True):
        _, path, line = place[0]
        wanted_path, wanted_line = expected.get(at, ("", 0))
        # The listing lacks the folder of the compilation.
        assert line == wanted_line and path.endswith(wanted_path.lstrip("./")), (hex(at), place)
    assert ask(elf, ["problem"]) == [""]
    return expected


COMPILERS = {
    "gcc-arm": GCC,
    "gcc-riscv": ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32"],
    "gcc-riscv64": ["riscv64-unknown-elf-gcc"],
    "gcc-powerpc": ["powerpc-linux-gnu-gcc", "-static"],
    "clang-arm": ["clang", "--target=thumbv7m-none-eabi", "-fuse-ld=lld"],
    "clang-riscv": ["clang", "--target=riscv32-unknown-elf", "-mno-relax", "-fuse-ld=lld"],
}
PROGRAMS = {"c": ["first.c", "second.c"], "c++": ["names.cpp"]}


def link(compiler, sources, *flags):
    output_of(*compiler, "-O2", "-ffunction-sections", "-fno-exceptions", "-nostdlib", *flags,
              "-Wl,--gc-sections,-e,main,-Ttext=0x8000000,--defsym=unsized=main",
              *(SOURCES / source for source in sources), "-o", "app.elf")
    return Path("app.elf")


@pytest.mark.parametrize("version", [2, 3, 4, 5])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_compiler_and_version(compiler, version):
    for sources in PROGRAMS.values():
        lines = check_every_address(link(COMPILERS[compiler], sources, f"-gdwarf-{version}"))
        assert str(SOURCES / sources[0]) in {posixpath.abspath(path) for path, _ in lines.values()}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc-arm", ["-gdwarf-5", "-gno-as-loc-support"]),
    ("gcc-arm", ["-gdwarf-4", "-gno-as-loc-support"]),
    ("gcc-arm", ["-g3", "-flto"]),
    ("gcc-riscv64", ["-gdwarf-5", "-gdwarf64", "-gno-as-loc-support"]),
    ("clang-arm", ["-gdwarf-5", "-gembed-source"]),
    ("clang-arm", ["-gline-tables-only"])], ids=lambda value: "".join(value))
def test_other_ways_to_write_a_table(compiler, flags):
    assert len(check_every_address(link(COMPILERS[compiler], PROGRAMS["c"], *flags))) > 50


@pytest.mark.parametrize("board", TESTED_BOARDS)
def test_each_board(board):
    assert len(check_every_address(build_firmware("conformance/library.c", board=board))) > 200


def test_duktape_and_its_libraries():
    assert len(check_every_address(workloads.duktape())) > 100_000


def assemble(text, *flags, base=0x08000000):
    Path("app.s").write_text(f".syntax unified\n.thumb\n{text}")
    output_of(*GCC, "-nostdlib", *flags, f"-Wl,--gc-sections,-e,live,-Ttext={base:#x}", "app.s",
              "-o", "app.elf")
    return Path("app.elf")


def function(name, *body):
    return "\n".join([f'.section .text.{name},"ax"', f".global {name}", f".type {name},%function",
                      f"{name}:", *body, f".size {name},.-{name}", ""])


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("base", [0x08000000, 0x10])
def test_an_epilogue_ends_no_sequence(base, version):
    """Recent LLVM marks each epilogue. The rows after a discarded one lie over the live code."""
    elf = assemble(
        '.file 1 "live.c"\n.file 2 "dead.c"\n'
        + function("dead", ".loc 2 50", "nop", ".loc 2 51 0 epilogue_begin", "bx lr", ".loc 2 52",
                   ".fill 8,2,0xbf00", ".loc 2 53", "nop", ".fill 20,2,0xbf00")
        + function("live", ".loc 1 7", "nop", ".loc 1 8 0 prologue_end", "nop",
                   ".loc 1 9 0 epilogue_begin", "bx lr", ".loc 1 3 0 basic_block", "nop"),
        f"-Wa,--gdwarf-{version}", base=base)
    places = resolve(elf, functions(elf)["live"][::2])
    assert [(Path(path).name, line) for [(_, path, line)] in places] == [
        ("live.c", 7), ("live.c", 8), ("live.c", 9), ("live.c", 3)]


def test_a_table_in_the_manner_of_other_vendors():
    """Paths from Windows, a file that is defined on the way, and opcodes of the vendor's own."""
    elf = assemble(function("live", "1: nop", "nop", "nop", "bx lr") + r"""
        .section .debug_abbrev
        .byte 1, 0x11, 0, 0x10, 0x06, 0x1b, 0x08, 0, 0, 0  @ A unit: its lines and its folder.
        .section .debug_info
        .4byte 3f - 2f
     2: .2byte 3
        .4byte 0
        .byte 4, 1
        .4byte 0
        .asciz "C:\\work\\build"
     3: .section .debug_line
        .4byte 7f - 4f
     4: .2byte 3
        .4byte 6f - 5f
     5: .byte 2, 1, -1, 4, 14, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 2  @ Opcode 13 has 2 operands.
        .asciz "..\\src", "D:\\sdk", ""
        .asciz "main.c"
        .byte 1, 0, 0, 0
     6: .byte 0, 5, 2
        .4byte 1b
        .byte 3, 0xc7, 1, 1             @ Line 200.
        .byte 13, 0x80, 1, 5, 0, 2, 0x90, 9, 0, 0
        .byte 0, 10, 3
        .asciz "hal.h"
        .byte 2, 0, 0, 4, 2             @ Define file 2, and go there.
        .byte 2, 1, 3, 0xc2, 0x7e, 1    @ Two bytes on, and 190 lines back.
        .byte 4, 1, 14 + 4 + 3          @ File 1, two bytes and two lines on.
        .byte 9, 4, 0, 0, 1, 1
     7:""")
    assert [place[0][1:] for place in resolve(elf, functions(elf)["live"][::2])] == [
        ("C:/work/src/main.c", 200), ("D:/sdk/hal.h", 10), *[("C:/work/src/main.c", 12)] * 2]
    assert ask(elf, ["problem"]) == [""]
