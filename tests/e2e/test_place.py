"""`place` and its fragments: the firmware is linked again with each, and runs from RAM."""

import re
import shutil
from pathlib import Path

import pytest

from support.emulation import exact, run
from support.fwprof import FIRMWARE, build_firmware, cached, digest, fwprof, warnings
from support.placement import RAM, best_share, bytes_in_ram, place, script_with, share_in_ram
from support.process import output_of
from support.workloads import CLANG, duktape, ledger

SLIPS = ["advice/slips.c", "advice/checksum.c"]


def with_lld():
    """Flags that link with lld, which lacks one of the options that the boards give GNU ld."""
    def make(path):
        path.write_text('#!/bin/sh\nfor word; do shift; [ "$word" = --no-warn-rwx-segments ] || '
                        'set -- "$@" "$word"; done\nexec ld.lld --target2=rel "$@"\n')
        path.chmod(0o755)

    return [f"-B{cached('ld', digest('lld'), make).parent}/"]


def functions_in_ram(elf):
    symbols = re.findall(r"^(\w+) [tTwW] (\S+)$", output_of("arm-none-eabi-nm", elf), re.M)
    return {name for address, name in symbols if int(address, 16) >= RAM}


def other_warnings(result):
    """The boards call memset right after the copy, which is warned of just when it is chosen."""
    codes = list(warnings(result))
    assert ("copy-order" in codes) == any(row["name"] == "memset" for row in result["functions"])
    return [code for code in codes if code != "copy-order"]


def check_relinked(build, size, board="mps2-an385", slack=0.03):
    """`build` takes more flags. What `place` said must be what the linker then does."""
    exact(build([f"-T{script_with('/dev/null', board)}"]), "--flat", board=board)
    result = place("exact.fwprof", "--size", size, "-o", "fast.ld")
    elf = build([f"-T{script_with('fast.ld', board)}"])
    exact(elf, "--flat", board=board, output="fast.fwprof")
    assert {function["symbol"] for function in result["functions"]} - functions_in_ram(elf) == set()
    assert (1 - slack) * result["bytes"] <= bytes_in_ram(elf) <= result["bytes"] <= size
    # Veneers add instructions, on both sides.
    assert share_in_ram("fast.fwprof") == pytest.approx(result["share"], abs=0.04)
    assert result["share"] * result["total"] == pytest.approx(
        sum(function["self"] for function in result["functions"]))
    return result


@pytest.mark.parametrize("board, linker, size", [
    ("mps2-an385", "ld", 600), ("mps2-an385", "ld", 4096), ("mps2-an385", "lld", 2048),
    ("microbit", "ld", 3000)])
def test_the_fragment_moves_what_was_chosen_and_fits(board, linker, size):
    flags = with_lld() if linker == "lld" else []
    result = check_relinked(lambda more: build_firmware(*SLIPS, board=board, flags=flags + more),
                            size, board)
    assert result["share"] > 0.25 and not other_warnings(result)
    assert [entry["size"] for entry in result["sizes"]] == [size * 2**i // 4 for i in range(5)]
    shares = [entry["share"] for entry in result["sizes"]]
    assert shares == sorted(shares) and shares[2] == result["share"]


def test_cpp_with_its_aliases_and_exceptions():
    result = check_relinked(lambda more: ledger(flags=more), 4096)
    assert "with AT()" in warnings(result)["exception-tables"]


def test_start_up_code_stays_however_hot_it_is():
    result = check_relinked(lambda more: build_firmware(*SLIPS, flags=more), 65536)
    left_out = {function["name"] for function in result["left_out"]}
    assert left_out == {"Reset_Handler", "board_start", "memcpy"}
    assert "calls memset right after it copies .data" in warnings(result)["copy-order"]
    arguments = ["exact.fwprof", "--size", "64K", "--exclude", "memset"]
    assert re.search(r"before the copy: memset \(\d", fwprof("place", *arguments).stdout)
    excluded = place(*arguments)
    assert "memset" not in {function["name"] for function in excluded["functions"]}
    assert not excluded["warnings"]
    excluded = place("exact.fwprof", "--size", "64K", "--exclude", "checksum")
    assert "checksum" not in {function["name"] for function in excluded["functions"]}
    assert "no such function" in fwprof("place", "exact.fwprof", "--size", 99, "--exclude", "nope",
                                        status=1).stderr


@pytest.mark.parametrize("steps, movable", [
    ("COPY(data); clear(); set_up();", {"clear", "set_up"}),
    ("clear(); COPY(data); set_up();", {"set_up"}),
    ("COPY(other); clear(); copy_data(); set_up();", {"set_up"}),
    ("if (flag) COPY(data); clear(); set_up();", set()),
    ("memcpy(other, data, flag); clear(); set_up();", set())])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_start_up_ends_where_data_is_copied(steps, movable, level):
    Path("start.c").write_text("""#include <string.h>
        #define COPY(to) memcpy(to, image, flag)
        #define SEPARATE __attribute__((noipa))
        extern char data[], other[], image[];
        volatile int flag = 1;
        SEPARATE void copy_data(void) { COPY(data); }
        SEPARATE void clear(void) { flag = 2; }
        SEPARATE void set_up(void) { flag = 3; }
        SEPARATE int main(void) { return 0; }
        void reset(void) { %s main(); }""" % steps)
    output_of(*GCC, level, "-nostartfiles", "start.c", "-o", "start.elf",
              "-Wl,-e,reset,--defsym=data=ADDR(.data),--defsym=other=0x100,--defsym=image=0x200")
    addresses = re.findall(r"^(\w+) T (?:clear|set_up)$", output_of("nm", "start.elf"), re.M)
    Path("pcs.txt").write_text("".join(f"{int(at, 16) & ~1:#x}\n" for at in addresses))
    fwprof("import", "start.elf", "pcs.txt")
    result = place("--size", 999)
    assert {function["name"] for function in result["functions"]} == movable
    assert {function["name"] for function in result["left_out"]} == {"clear", "set_up"} - movable
    assert ("copy-order" in warnings(result)) == bool(movable)


def twins(compiler, *flags):
    source = FIRMWARE / "advice" / "twin.c"

    def compiled(entry, rounds):
        command = [*compiler, "-O2", *flags, f"-DENTRY={entry}", f"-DROUNDS={rounds}"]

        def make(path):
            shutil.copy(source, path.with_suffix(".c"))
            output_of(*command, "-c", path.with_suffix(".c"), "-o", path)

        return cached(f"{entry}.o", digest(source, *command), make)

    objects = [compiled("hot_twin", 100000), compiled("cold_twin", 1)]
    return lambda more: build_firmware(*objects, flags=["-Wl,-z,noexecstack", *more])


GCC = ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-g", "-ffunction-sections", "-fno-ipa-cp"]


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_static_functions_of_one_name_move_together(compiler):
    result = check_relinked(twins(compiler), 400, slack=0.1)
    assert [function["name"] for function in result["functions"]].count("churn") == 2
    assert not other_warnings(result)


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_without_function_sections_it_says_so_and_moves_whole_files(compiler):
    result = check_relinked(twins(compiler, "-fno-function-sections"), 1000, slack=0.1)
    assert "hot_twin.c that were built without -ffunction-sections" in warnings(result)[
        "no-function-sections"]
    assert result["share"] > 0.9


def test_a_cmake_target_with_the_name_of_a_hot_file_stays():
    source = FIRMWARE / "advice" / "twin.c"
    folder = Path("CMakeFiles/twin.dir").resolve()
    folder.mkdir(parents=True)
    Path("cold.c").write_text("void cold_twin(void) {}\n"
                              "void unused(void) { __asm__(\".space 2000\"); }\n")
    objects = [folder / "twin.c.obj", folder / "cold.c.obj"]
    for path, output in zip([source, "cold.c"], objects):
        output_of(*GCC, "-O2", "-fno-function-sections", "-DENTRY=hot_twin", "-DROUNDS=100000",
                  "-c", path, "-o", output)
    exact(build_firmware(source, flags=["-fno-function-sections", "-DENTRY=hot_twin",
                                        "-DROUNDS=100000", str(objects[1])]), "--flat")
    place("exact.fwprof", "--size", 200, "-o", "fast.ld")
    Path("link.ld").write_text("SECTIONS { .fast 0x1000 : { INCLUDE fast.ld }\n"
                               f".rest {RAM} : {{ *(.text*) }} }}")
    for linker in "arm-none-eabi-ld", "ld.lld":
        output_of(linker, "-T", "link.ld", "-e", "main", *objects, "-o", "moved.elf")
        left_behind = functions_in_ram("moved.elf")
        assert "unused" in left_behind and "churn" not in left_behind


def test_functions_in_a_section_of_their_author_s_are_not_promised():
    Path("pair.c").write_text("""
        volatile unsigned out;
        #define IN_DSP __attribute__((section(".text.dsp"), noinline))
        IN_DSP void first(void) { for (int i = 0; i < 9000; i++) out += 3; }
        IN_DSP void second(void) { for (int i = 0; i < 9000; i++) out ^= 5; }
        int main(void) { first(); second(); return 0; }""")
    exact(build_firmware(Path("pair.c").resolve()), "--flat")
    result = place("exact.fwprof", "--size", "1024B")
    assert result["size"] == 1024 and result["share"] < 0.1
    assert other_warnings(result) == ["unplaceable"]
    assert "section attribute" in warnings(result)["unplaceable"]


def test_without_debug_information_it_chooses_only_what_has_a_name():
    output_of("arm-none-eabi-strip", "-g", build_firmware(*SLIPS), "-o", "bare.elf")
    exact("bare.elf", "--flat")
    result = place("exact.fwprof", "--size", 2048)
    assert {"no-function-sections", "unplaceable"} <= set(warnings(result))
    chosen = {function["name"] for function in result["functions"]}
    assert "checksum" in chosen and not any(name.startswith("__") for name in chosen)


def test_riscv_s_calls_grow_instead():
    elf = build_firmware(*SLIPS, board="virt-rv32")
    exact(elf, "--flat", board="virt-rv32")
    result = place("exact.fwprof", "--size", 2048, "--exclude", "__clzsi2", "-o", "fast.ld")
    # Only linked: the board copies no code.
    text = (f"SECTIONS {{ .ramfunc 0x81000000 : {{ {Path('fast.ld').read_text()} }} }}\n"
            "INCLUDE link.ld\n")
    script = cached("far.ld", digest(text), lambda path: path.write_text(text))
    moved = build_firmware(*SLIPS, board="virt-rv32", flags=[f"-T{script}"])
    assert result["veneer_bytes"] > 0
    assert 0.95 * result["bytes"] <= bytes_in_ram(moved) <= 2048


def sections_of(source):
    output_of(*GCC, "-O2", "-c", source, "-o", "own.o")
    return re.findall(r"\.text\.\S+", output_of("objdump", "-hw", "own.o"))


def zephyr_calls(**settings):
    """The location, the file and the filter of each call that fast.cmake makes."""
    Path("calls.txt").write_text("")
    Path("script.cmake").write_text("""
        function(zephyr_code_relocate)
            cmake_parse_arguments(IT "" "LOCATION;FILTER" "FILES" ${ARGN})
            file(APPEND calls.txt "${IT_LOCATION}\\t${IT_FILES}\\t${IT_FILTER}\\n")
        endfunction()
        set(KERNEL_VERSION_STRING 4.1.0-rc1)
        include(fast.cmake)""")
    output_of("cmake", *(f"-D{name}={value}" for name, value in settings.items()), "-P",
              "script.cmake", quiet=True)
    return [line.split("\t") for line in Path("calls.txt").read_text().splitlines()]


def test_zephyr_gets_a_filter_for_each_source_file():
    exact(build_firmware(*SLIPS), "--flat")
    result = place("exact.fwprof", "--size", "8K", "-o", "fast.cmake")
    assert "no library of the toolchain" in warnings(result)["unplaceable"]
    calls = zephyr_calls(FWPROF_LOCATION="ITCM_TEXT")
    assert {location for location, _, _ in calls} == {"ITCM_TEXT"}
    filters = {Path(path): pattern for _, path, pattern in calls}
    chosen = {function["symbol"] for function in result["functions"]}
    for source in SLIPS:
        sections = sections_of(FIRMWARE / source)
        assert {name for name in sections if re.search(filters[FIRMWARE / source], name)} == {
            name for name in sections if name.rpartition(".")[2] in chosen} != set()


def test_zephyr_finds_the_application_s_own_objects_and_may_run_them():
    exact(build_firmware(*SLIPS), "--flat")
    place("exact.fwprof", "--size", "8K", "-o", "fast.cmake")
    source = FIRMWARE / SLIPS[0]
    # Zephyr 4.3 takes an object only if the name of its folder holds that of the source's.
    [path] = [path for _, path, _ in zephyr_calls(APPLICATION_SOURCE_DIR=source.parent)
              if Path(path) == source]
    assert path.split("/")[-2] in "app.dir"

    with_mpu = dict.fromkeys(["CONFIG_CPU_CORTEX_M", "CONFIG_ARM_MPU", "CONFIG_XIP"], "y")
    with pytest.raises(AssertionError, match="needs CONFIG_CODE_DATA_RELOCATION_SRAM=y"):
        zephyr_calls(**with_mpu)
    assert zephyr_calls(**with_mpu, CONFIG_CODE_DATA_RELOCATION_SRAM="y")
    assert zephyr_calls(**with_mpu, FWPROF_LOCATION="ITCM_TEXT")


def test_esp_idf_gets_a_scheme_of_its_own():
    exact(build_firmware(*SLIPS), "--flat")
    text = fwprof("place", "exact.fwprof", "--size", 300, "--format", "esp-idf").stdout
    chosen = place("exact.fwprof", "--size", 300, "--format", "esp-idf")["functions"]
    assert set(re.findall(r"^    \.text\.([\w.]+)$", text, re.M)) >= {
        function["symbol"] for function in chosen} != set()
    assert text.endswith("[scheme:fwprof_hot]\nentries:\n    fwprof_hot -> iram0_text\n\n"
                         "[mapping:fwprof_hot]\narchive: *\nentries:\n    * (fwprof_hot)\n")


@pytest.mark.parametrize("arguments, message", [
    ("", "with --size"), ("--size 0", "such as 4096"), ("--size 16Q", "not '16Q'"),
    ("--size 4097M", "4 GB"), ("--size 9 -o exact.fwprof", "both an input"),
    ("--size 9 -o - --json", "name a file")])
def test_wrong_usage(arguments, message):
    exact(build_firmware(*SLIPS), "--flat")
    assert message in fwprof("place", "exact.fwprof", *arguments.split(), status=2).stderr


def test_room_for_nothing_gives_a_fragment_that_links():
    result = check_relinked(lambda more: build_firmware(*SLIPS, flags=more), 1)
    assert result["functions"] == []


def test_duktape_from_ten_thousand_samples():
    run(duktape(8, profile="sample"))
    result = place("--size", "16K", "-o", "fast.ld")
    assert 9000 < result["total"] < 11000
    rows = exact(duktape(8), "--flat")["rows"]
    elf = duktape(8, link_flags=[f"-T{script_with('fast.ld')}"])
    assert "8 rounds, 32 lines rejected" in run(elf, "--exact", "--flat").stdout
    assert bytes_in_ram(elf) <= 16384
    # The best pays for no veneer, and splits the libraries' sections at will.
    early = {function["name"] for function in result["left_out"]}
    best = best_share([row | {"size": 0} if row["name"] in early else row for row in rows], 16384)
    chosen = {function["name"] for function in result["functions"]}
    held = sum(row["self"] for row in rows if row["name"] in chosen)
    assert held / sum(row["self"] for row in rows) > best - 0.02
    assert share_in_ram("profile.fwprof") > best - 0.03
