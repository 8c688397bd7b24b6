"""Every address gets the right function, line and inline chain, or none."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import workloads
from support.boards import TESTED_BOARDS
from support.fwprof import FIRMWARE, build_firmware, cached, column, digest, fwprof, report
from support.image import address_of, ask, functions, resolve, tool
from support.process import output_of
from support.symbols import CLANG, GCC, SOURCES, build, code_of, profile


def rows_of(result, name):
    return [row for row in result["rows"] if row["name"] == name]


def without_dwarf(elf):
    output_of("arm-none-eabi-objcopy", "--strip-debug", "--keep-file-symbols", elf, "bare.elf")
    return Path("bare.elf")


def test_any_executable_section_counts():
    elf = build()
    known = functions(elf)
    assert column(profile(elf, [known["in_flash_text"].start, known["in_bare_text"].start])) == {
        "in_flash_text": 1, "in_bare_text": 1}


@pytest.mark.parametrize("dwarf", [True, False])
def test_clones_merge_and_statics_stay_apart(dwarf):
    elf = build()
    clones = [name for name in functions(elf) if "." in name]
    assert {name.split(".")[0] for name in clones} == {"parse", "scale"}
    result = profile(elf if dwarf else without_dwarf(elf), code_of(elf) + every_helper(elf))
    assert not any("." in row["name"] for row in result["rows"])
    expected = sum(len(span) // 2 for name, span in functions(elf).items()
                   if name.startswith("parse"))
    assert [row["self"] for row in rows_of(result, "parse")] == [expected]
    assert len(rows_of(result, "scale")) == 1
    assert sorted(Path(row["file"]).name for row in rows_of(result, "helper")) == [
        "first.c", "second.c"]


def every_helper(elf):
    return [int(word, 16) & ~1 for word in
            re.findall(r"^(\w+) t helper", output_of("arm-none-eabi-nm", elf), re.MULTILINE)]


def test_link_time_optimisation_keeps_names_and_files():
    elf = build("-flto")
    result = profile(elf, code_of(elf) + every_helper(elf), "--inline")
    assert sorted(Path(row["file"]).name for row in rows_of(result, "helper")) == [
        "first.c", "second.c"]
    assert [row["file"] for row in rows_of(result, "clamp")] == [str(SOURCES / "shared.h")]


def test_the_highest_function_keeps_its_last_instruction():
    elf = build()
    name, span = max(functions(elf).items(), key=lambda item: item[1].start)
    assert column(profile(elf, [span.stop - 2, span.stop + 0x40])) == {name: 1, "[unknown]": 1}


def test_code_with_no_symbol_is_unknown_and_keeps_its_address():
    elf = build()
    gap, rom = functions(elf)["sized"].stop, 0x1fff0100
    assert column(profile(elf, [gap, address_of(elf, "table"), rom])) == {"[unknown]": 3}
    assert {hex(gap), hex(rom)} < set(column(report("--by", "address")))


@pytest.mark.parametrize("dwarf", [True, False])
def test_assembly(dwarf):
    elf = build()
    start = functions(elf)["unsized"].start
    places = resolve(elf if dwarf else without_dwarf(elf), range(start, start + 16, 2))
    assert [place[0][0] for place in places] == ["unsized"] * 4 + ["untyped"] * 2 + ["sized"] * 2
    assert places[1][0][1:] == ((str(SOURCES / "routines.S"), 10) if dwarf else ("", 0))


def test_sleep_is_found_only_at_real_instructions():
    elf = build()
    start = functions(elf)["idle"].start
    answers = ask(elf, [f"decode {start + offset:x}" for offset in (0, 4, 6, 8, 10, 14, 16)])
    assert [answer[-1] for answer in answers] == list("0011110")
    assert ask(elf, [f"decode {address_of(elf, 'table'):x}"]) == ["none"]


def addr2line(elf, addresses):
    text = output_of("llvm-addr2line", "-a", "-f", "-i", "-e", elf,
                     input="".join(f"{at:#x}\n" for at in addresses))
    return [[(name, Path(file).name, int(line))
             for name, file, line in re.findall(r"\n(.*)\n(.*):(\d+)", block)]
            for block in re.split(r"^(?=0x)", text, flags=re.MULTILINE)[1:]]


def briefly(places):
    return [[(name, Path(file).name, line) for name, file, line in place] for place in places]


VARIANTS = {"gcc-5": (GCC, []), "gcc-4": (GCC, ["-gdwarf-4"]),
            "gcc-2": (GCC, ["-gdwarf-2"]), "compressed": (GCC, ["-gz"]),
            "one-section": (GCC, ["-fno-function-sections"]),
            "clang-5": (CLANG, ["-gdwarf-5"]), "clang-4": (CLANG, ["-gdwarf-4"])}


@pytest.mark.parametrize("variant", VARIANTS)
def test_lines_equal_a_peers_and_do_not_change_at_address_zero(variant):
    compiler, flags = VARIANTS[variant]
    high, low = (build(*flags, base=base, compiler=compiler) for base in (0x08000000, 0))
    assembly = [functions(high)[name] for name in ("sized", "idle")]
    addresses = [at for at in code_of(high) if not any(at in span for span in assembly)]
    places = resolve(high, addresses)
    expected = [[(name.split(".")[0], *rest) for name, *rest in place]
                for place in addr2line(high, addresses)]
    assert briefly(places) == expected
    assert max(map(len, places)) > 1
    assert resolve(low, [at - 0x08000000 for at in addresses]) == places


def test_duktape_reads_the_same_at_zero_and_elsewhere():
    low = workloads.duktape()
    script = (FIRMWARE.parents[1] / "boards" / "mps2-an385" / "link.ld").read_text()
    moved = re.sub(r"ORIGIN = 0x0+\b", "ORIGIN = 0x08000000", script)
    assert moved != script
    high = workloads.duktape(
        flags=[f"-T{cached('high.ld', digest(moved), lambda path: path.write_text(moved))}"])
    addresses = [at for at in code_of(low) if at < 0x4000 or at % 64 == 0]
    places = resolve(low, addresses)
    assert all(places)
    assert resolve(high, [at + 0x08000000 for at in addresses]) == places


def test_cpp_names_are_whole():
    elf = build(sources=["names.cpp"])
    mangled = max(functions(elf), key=len)
    assert len(mangled) > 2048
    whole = output_of("c++filt", "--no-recurse-limit", mangled).strip()
    result = profile(elf, code_of(elf), "--inline")
    assert sorted(row["name"] for row in result["rows"]) == sorted(
        [whole, "f", "local(int)", "main", "outer::Meter::read(int) const"])
    for kind in "folded", "csv", "callgrind":
        assert whole in fwprof("export", "--format", kind, "-o", "-").stdout
    assert whole in fwprof("report").stdout


@pytest.mark.parametrize("target", ["aarch64-none-elf", "x86_64-linux-gnu"])
def test_a_cpu_with_no_row(target):
    Path("app.c").write_text("int sink;\nvoid _start(void)\n{\n    sink++;\n}\n")
    output_of("clang", f"--target={target}", "-g", "-c", "app.c")
    linker = shutil.which("ld.lld") or ("x86" in target and "ld")
    if not linker:
        pytest.skip("no linker for this CPU")
    output_of(linker, "app.o", "-o", "app.elf")
    [row] = profile("app.elf", [address_of("app.elf", "_start")])["rows"]
    assert (row["name"], row["line"]) == ("_start", 2)
    assert "_start" in fwprof("annotate", "_start").stdout


def spoil(kind):
    elf = build()
    if kind == "stripped":
        output_of("arm-none-eabi-strip", elf, "-o", "app.elf")
    elif kind in ("ihex", "binary"):
        output_of("arm-none-eabi-objcopy", "-O", kind, elf, "app.elf")
    elif kind == "huge":
        shutil.copy(elf, "app.elf")
        os.truncate("app.elf", 2 << 30)
    elif kind == "object":
        shutil.copy(elf.with_name("first.c.o"), "app.elf")
    elif kind != "missing":
        Path("app.elf").write_bytes(elf.read_bytes()[:kind])


@pytest.mark.parametrize("kind, words", [
    ("missing", "No such file"), ("stripped", "has been stripped"), (0, "it is empty"),
    (20, "is truncated"), (5000, "is truncated"), (-1, "is truncated"), ("huge", "2048 MiB"),
    ("ihex", "looks like Intel HEX"), ("binary", "not an ELF file"), ("object", "an object file")])
def test_a_bad_elf_is_explained(kind, words):
    spoil(kind)
    Path("pcs.txt").write_text("0x08000000\n")
    message = fwprof("import", "app.elf", "pcs.txt", status=1).stderr
    assert "app.elf" in message and words in message
    assert not Path("profile.fwprof").exists()


def test_an_extra_elf_must_be_for_the_same_cpu():
    Path("pcs.txt").write_text("0x08000000\n")
    other = build_firmware("frames.c", board="virt-rv32")
    assert "is for riscv32" in fwprof("import", build(), "pcs.txt", "--extra-elf", other,
                                      status=1).stderr


@pytest.mark.parametrize("board", TESTED_BOARDS)
def test_instructions_decode_as_objdump_has_them(board):
    elf = build_firmware("conformance/library.c", board=board)
    listing = output_of(tool(board, "objdump"), "-d", "-z", "--no-show-raw-insn", elf)
    spans = sorted(functions(elf).values(), key=lambda span: span.start)
    inside = {at for span in spans for at in span[::2]}
    lines = [(int(at, 16), text) for at, text in re.findall(r"^ *(\w+):\t(.*)", listing, re.M)]
    answers = ask(elf, [f"decode {at:x}" for at, _ in lines])
    checked = 0
    for (at, text), (after, _), answer in zip(lines, lines[1:], answers):
        if answer == "none" or at not in inside or after not in inside or text.startswith("."):
            continue
        size, flow, target, _ = answer.split()
        shown = re.search(r"([0-9a-f]+) <[^>]*>;?\s*$", text)
        assert int(size, 16) == after - at, (hex(at), text)
        if flow in ("call", "jump") and shown:
            assert int(target, 16) == int(shown[1], 16), (hex(at), text)
            checked += 1
    assert checked > 100
