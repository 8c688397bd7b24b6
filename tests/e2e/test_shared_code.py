"""Labels are no functions, and an address that several functions have shows all their names."""

import struct
from pathlib import Path

import pytest

from support.fwprof import (FIRMWARE, build_firmware, cached, column, digest, fwprof, report,
                            shares, warnings)
from support.image import functions, names_of, resolve, unwind
from support.process import output_of
from support.symbols import CLANG, GCC, SOURCES, build, profile


def labelled(label, sized):
    Path("app.s").write_text(f"""
        .syntax unified
        .thumb
        .global main, copy
        .type main,%function
    main:
        push {{r4,lr}}
        bl copy
        pop {{r4,pc}}
        .size main,.-main
        .type copy,%function
    copy:
        push {{r4,lr}}
        .type "{label}",%function
    "{label}":
        subs r2,#1
        b "{label}"
        {".size copy,.-copy" * sized}
        .type next,%function
    next:
        bx lr
    """)
    output_of(*GCC, "-nostdlib", "-Wl,-Ttext=0x1000,-e,next", "app.s", "-o", "app.elf")
    return Path("app.elf")


@pytest.mark.parametrize("label, sized", [
    ("loop", True), ("$C$L1", True), ("$C$L1", False), ("??copy_0", False)])
def test_a_label_with_the_type_of_a_function_splits_nothing(label, sized):
    elf = labelled(label, sized)
    assert names_of(elf, range(0x1008, 0x1010, 2)) == ["copy"] * 3 + ["next"]
    stack = {0x2000: struct.pack("<4I", 0, 0x1007, 0, 0)}
    assert unwind(elf, [({"pc": 0x100c, "sp": 0x2000, "lr": 0}, stack)]) == [
        ("complete", [0x100c, 0x1005])]


def fold(compiler, linker):
    output_of(*compiler, "-O2", "-g", "-ffunction-sections", "-c", SOURCES / "twins.c")
    output_of(*linker, "-e", "main", "-Ttext=0x1000", "twins.o", "-o", "app.elf")
    return Path("app.elf")


@pytest.mark.parametrize("compiler, linker, expected", [
    (GCC, ["arm-none-eabi-ld"], ["left or right", "upper", "lower"]),
    (GCC, ["ld.lld", "--icf=all"], ["left or right", "lower or upper", "lower or upper"]),
    (CLANG, ["ld.lld", "--icf=all"], ["left or right", "lower or upper", "lower or upper"]),
    (["powerpc-linux-gnu-gcc"], ["powerpc-linux-gnu-ld.gold", "--icf=all"],
     ["left or right", "lower or upper", "lower or upper"])], ids=["gcc", "lld", "clang", "gold"])
def test_folded_functions_show_every_name_and_aliases_do_not(compiler, linker, expected):
    elf = fold(compiler, linker)
    starts = [functions(elf)[name].start for name in ("right", "upper", "lower", "uart_handler")]
    assert names_of(elf, starts) == [*expected, "default_handler"]
    assert all(place[0][2] for place in resolve(elf, starts))


def test_folded_code_is_found_by_either_name():
    elf = fold(GCC, ["ld.lld", "--icf=all"])
    assert column(profile(elf, [functions(elf)["upper"].start])) == {"lower or upper": 1}
    for name in "lower", "upper":
        listing = fwprof("annotate", name).stdout
        assert "return value * sink + 5;" in listing and "bx " in listing


def with_overlays(order, **options):
    script = f"""
        MEMORY {{ FLASH (rx) : ORIGIN = 0, LENGTH = 3M
                  RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 3M }}
        board_stack_size = 256K;
        overlay_area = 0x20300000;
        SECTIONS {{ OVERLAY 0x20300000 : AT(0x300000) {{
            {" ".join(f".{name} {{ *(.{name}) }}" for name in order)} }} }}
        INCLUDE sections.ld"""
    path = cached("overlays.ld", digest(script), lambda path: path.write_text(script))
    return build_firmware("overlays.c", flags=[f"-T{path}"], **options)


@pytest.mark.parametrize("order, options", [
    (["audio", "boot"], {"profile": "stacks"}), (["boot", "audio"], {"profile": "stacks"}),
    (["boot", "audio"], {})], ids=["audio-first", "boot-first", "exact"])
def test_overlays(order, options):
    fwprof("run", with_overlays(order, **options), "--machine", "mps2-an385",
           *["--exact"] * (not options))
    result = report()
    assert "audio_decode or boot_test" in warnings(result)["overlays"]
    found = shares(result)
    assert found["audio_decode or boot_test"] == pytest.approx(0.5, abs=0.05)
    # Past the end of the shorter overlay there is no doubt, and so there are lines and callers.
    assert found["audio_decode"] == pytest.approx(0.5, abs=0.05)
    assert shares(result, "total")["main"] >= found["audio_decode"]
    source = (FIRMWARE / "overlays.c").read_text().split("\n")
    tail = next(number for number, text in enumerate(source, 1) if "The tail." in text)
    assert shares(report("--by", "line"))[f"{FIRMWARE}/overlays.c:{tail}"] > 0.25
    assert "-g" not in fwprof("annotate", "boot_test").stderr.split()


def test_an_extra_elf_at_the_same_addresses():
    elf, other = build(), build(sources=["twins.c"])
    address = functions(other)["upper"].start
    [name] = names_of(elf, [address])
    Path("pcs.txt").write_text(f"{address:#x}\n")
    for extra, expected in (other, " or ".join(sorted([name, "upper"]))), (elf, name):
        fwprof("import", elf, "pcs.txt", "--format", "addresses", "--extra-elf", extra)
        assert column(report()) == {expected: 1}
        assert ("overlays" in warnings(report())) == (extra == other)
