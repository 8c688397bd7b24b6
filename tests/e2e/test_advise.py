"""`advise` finds each slip at its line, is silent once it is mended, and `diff` shows the gain."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.boards import TESTED_BOARDS, board_settings
from support.capture_file import Capture
from support.emulation import exact, periodic, run, stacks
from support.fwprof import (FIRMWARE, FIXTURES, ROOT, build_firmware, cached, column, digest,
                            fwprof, report, warnings)
from support.process import output_of
from support.workloads import CLANG

ADVICE = FIRMWARE / "advice"
EMULATED = [board for board in TESTED_BOARDS if board_settings(board).get("qemu_program")]
# The function that holds each slip, and the one that is to be named if that was inlined.
SLIPS = {"soft-double": ["smooth"], "soft-float": ["convert", "to_millivolts"],
         "long-division": ["stamp"], "no-divider": ["average"], "bytewise-memory": ["clear"],
         "busy-wait": ["await"], "heap": ["enqueue"], "formatting": ["tell"],
         "unoptimised": ["checksum"]}
IN_HARDWARE = {
    "mps2-an385": {"no-divider"}, "mps2-an386": {"no-divider", "soft-float"}, "microbit": set(),
    "virt-rv32": {"no-divider"}, "virt-rv64": {"no-divider", "long-division"},
    "malta": {"no-divider"}, "ppce500": {"no-divider"}, "mcf5208evb": {"no-divider"},
    "versatilepb": set(), "r2d": set()}


def advise(*arguments):
    return json.loads(fwprof("advise", "--json", *arguments).stdout)["findings"]


def line_of(source, mark):
    lines = (ADVICE / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if line.endswith(f"/* {mark} */")]
    return number


def checksum_object(board, *flags):
    settings = board_settings(board)
    command = [
        settings["tool_prefix"] + "gcc", *settings["cpu_flags"].split(), "-g", "-ffreestanding",
        *["-mthumb"] * (settings["port"] == "cortex-m"), "-fno-pic"]
    return compiled(ADVICE / "checksum.c", *command, *flags)


def compiled(source, *command):
    return cached(f"{source.stem}.o", digest(source, *command),
                  lambda path: output_of(*command, "-c", source, "-o", path))


def slips(board, mended=False, checksum=None, **keywords):
    """With the slips, every board gets the byte-by-byte string functions, which newlib lacks."""
    strings = [ROOT / "boards/common/freestanding/string.c"] * (
        not mended and "newlib" in board_settings(board)["uses"])
    return build_firmware(
        "advice/slips.c", checksum or checksum_object(board, "-O2" if mended else "-O0"),
        *strings, board=board, **keywords,
        flags=["-fno-tree-loop-distribute-patterns", *["-DMENDED"] * mended])


def diff(old="slow.fwprof", new="mended.fwprof"):
    rows = json.loads(fwprof("diff", "--json", old, new).stdout)["rows"]
    return {row["name"]: row for row in rows}


@pytest.mark.parametrize("board", [board for board in IN_HARDWARE if board in EMULATED])
def test_each_slip_is_found_at_its_line_and_its_remedy_gains(board):
    slow = exact(slips(board), board=board, output="slow.fwprof")
    exact(slips(board, mended=True), board=board, output="mended.fwprof")
    findings = advise("slow.fwprof")
    expected = {mark: names for mark, names in SLIPS.items() if mark not in IN_HARDWARE[board]}
    assert {(finding["code"], finding["function"], Path(finding["file"]).name, finding["line"])
            for finding in findings} == {
        (mark.replace("no-divider", "long-division"), names[-1], source, line_of(source, mark))
        for mark, names in expected.items()
        for source in ["checksum.c" if mark == "unoptimised" else "slips.c"]}
    shares = [finding["share"] for finding in findings]
    assert shares == sorted(shares, reverse=True)

    # The time in a library is what the function spends outside its own code.
    own, whole = column(slow), column(slow, "total")
    found = {finding["function"]: finding["share"] * slow["total"] for finding in findings}
    for name in "stamp", "enqueue", "tell":
        assert found.get(name, 0) == pytest.approx(whole[name] - own[name])
    assert found["checksum"] == pytest.approx(own["checksum"])

    assert advise("mended.fwprof") == []
    changes = diff()
    for names in expected.values():
        assert changes[names[0]]["total"]["percent"] < -40, names


def text_of(findings, code):
    return next(finding["text"] for finding in findings if finding["code"] == code)


@pytest.mark.parametrize("board, flags, code, words", [
    ("mps2-an386", [], "soft-double", "the FPU has only single precision"),
    ("mps2-an385", [], "soft-float", "this core has no FPU"),
    ("mps2-an386", ["-mcpu=cortex-m4"], "soft-float", "-mfloat-abi=hard"),
    ("virt-rv32", [], "soft-float", "add f to -march")])
def test_the_remedy_depends_on_the_fpu(board, flags, code, words):
    elf = slips(board) if not flags else build_firmware(
        "advice/slips.c", "advice/checksum.c", board="mps2-an385", flags=flags)
    exact(elf, board=board)
    assert words in text_of(advise("exact.fwprof"), code)


@pytest.mark.parametrize("compiler, flags, words", [
    ("gcc", [], "-O0"), ("gcc", ["-Og"], "-Og"), ("gcc", ["-O0", "-Os"], None),
    ("gcc", ["-include", "optimise.h"], None), ("gcc", ["-O2", "-gno-record-gcc-switches"], None),
    ("clang", ["-O0"], "-O0"), ("clang", ["-O1"], None), ("clang", ["-O2", "-gdwarf-4"], None),
    ("clang", ["-O2", "-gdwarf-3"], None)])
def test_the_level_of_optimisation_is_read_from_dwarf(compiler, flags, words):
    Path("optimise.h").write_text('#pragma GCC optimize("O2", "omit-frame-pointer")\n')
    checksum = (compiled(ADVICE / "checksum.c", *CLANG, *flags) if compiler == "clang"
                else checksum_object("mps2-an385", *flags))
    exact(slips("mps2-an385", mended=True, checksum=checksum), "--flat")
    findings = advise("exact.fwprof")
    assert [finding["code"] for finding in findings] == ["unoptimised"] * bool(words)
    assert not words or words in findings[0]["text"]


WITH_TIMEOUTS = ["polls_counting_down", "polls_counting_up", "polls_until_deadline",
                 "polls_as_vendors_do", "polls_counting_in_a_byte"]


def is_missed(name, board, compiler, level):
    if name.endswith("in_a_byte"):  # To narrow the count again looks like more work.
        return (compiler, level) != ("gcc", "-O0") or board == "microbit"
    if board in ("r2d", "mcf5208evb"):  # These two CPUs call through a register.
        return name.endswith(("by_call", "by_accessor"))
    return (name, compiler, level) == ("polls_counting_up", "clang", "-O2")  # In two registers.


@pytest.mark.parametrize("board, compiler, level", [
    *((board, "gcc", "-O2") for board in IN_HARDWARE if board in EMULATED),
    *((board, "gcc", level) for board in ["mps2-an385", "virt-rv32"]
      for level in ["-Os", "-Og", "-O0"]),
    ("microbit", "gcc", "-Os"), ("microbit", "gcc", "-O0"), ("mps2-an385", "clang", "-O2"),
    ("mps2-an385", "clang", "-O0")])
def test_polling_is_told_from_work(board, compiler, level):
    source = ADVICE / "loops.c"
    elf = (build_firmware(compiled(source, *CLANG, level, "-fno-unroll-loops"))
           if compiler == "clang" else build_firmware(source, board=board, flags=[level]))
    run(elf, "--exact", board=board)
    lines = source.read_text().splitlines()
    symbols = re.findall(r"^(\w+) (\w+) T (polls_\w+|works_\w+|give_up)$",
                         output_of("nm", "-S", elf), re.M)
    assert len(symbols) == 28
    for start, size, name in symbols:
        start = int(start, 16) & 0xfffffffe
        found = [(finding["function"], finding["line"])
                 for finding in advise("--range", start, start + int(size, 16))
                 if finding["code"] == "busy-wait"]
        line = next(number for number, text in enumerate(lines, 1) if f" {name}(" in text)
        polls = name.startswith("polls") and not is_missed(name, board, compiler, level)
        if name not in WITH_TIMEOUTS:
            assert found == [(name, line)] * polls, name
        elif polls and board in ("microbit", "mps2-an385", "mps2-an386", "virt-rv32"):
            [(function, at)] = found
            assert function == name and line < at <= line + 4


def test_a_handler_that_ends_by_calling_printf_is_named():
    Path("tick.c").write_text("""#include <stdio.h>
        volatile unsigned ticks;
        char text[16];
        void SysTick_Handler(void) { sprintf(text, "%u", ++ticks); }
        int main(void) {
            *(volatile unsigned *)0xe000e014 = 9999;
            *(volatile unsigned *)0xe000e010 = 7;
            while (ticks < 50) __asm__ volatile("wfi");
            return 0;
        }""")
    exact(build_firmware(Path("tick.c").resolve()))
    [finding] = [one for one in advise("exact.fwprof") if one["code"] == "formatting"]
    assert (finding["function"], finding["line"]) == ("SysTick_Handler", 4)


def test_code_without_lines_is_still_the_user_s():
    exact(build_firmware(ADVICE / "slips.c", ADVICE / "checksum.c", flags=["-g0"]))
    causes = {finding["code"]: finding["function"] for finding in advise("exact.fwprof")}
    assert (causes["soft-double"], causes["heap"]) == ("smooth", "enqueue")


def test_a_wait_that_sleeps_is_no_finding():
    for name, flags in ("slow", ["-DBUSY_WAIT"]), ("mended", []):
        exact(periodic(*flags), "--until", "job:5", output=f"{name}.fwprof")
    [finding] = advise("slow.fwprof")
    assert (finding["code"], finding["function"]) == ("busy-wait", "wait_for")
    assert "for main" in finding["text"]
    assert advise("mended.fwprof") == []
    assert diff()["wait_for"]["percent"] < -99


@pytest.mark.parametrize("board, handler", [("mps2-an385", "IRQ5_Handler"),
                                            ("virt-rv32", "board_timer_interrupt")])
def test_a_heavy_handler_and_what_it_should_not_call(board, handler):
    for name, flags in ("slow", []), ("mended", ["-DMENDED"]):
        exact(build_firmware("advice/interrupts.c", board=board, flags=flags), board=board,
              output=f"{name}.fwprof")
    findings = advise("slow.fwprof")
    assert {(finding["code"], finding["function"], finding["line"]) for finding in findings} == {
        (code, handler, line_of("interrupts.c", code))
        for code in ["heavy-interrupt", "formatting", "heap"]}
    assert all("handler" in finding["text"] for finding in findings)
    contexts = report("slow.fwprof", "--by", "context")
    assert findings[0]["share"] == pytest.approx(1 - column(contexts)["thread"] / contexts["total"])
    assert advise("mended.fwprof") == []
    assert diff()[handler]["total"]["percent"] < -90


def test_a_handler_is_not_heavy_in_firmware_that_sleeps():
    exact(periodic("-DJOB=1", "-DTICK=1000"), "--until", "job:5")
    contexts = report("exact.fwprof", "--by", "context")
    assert column(contexts)["SysTick"] > 0.3 * contexts["total"]
    assert advise("exact.fwprof") == []


@pytest.mark.parametrize("board", ["mps2-an385", "virt-rv32"])
def test_a_long_critical_section(board):
    for name, flags in ("slow", []), ("mended", ["-DMENDED"]):
        run(build_firmware("advice/interrupts.c", board=board, profile="stacks",
                           options=["--rate", 10000], flags=["-DMASKING", *flags]),
            board=board, output=f"{name}.fwprof")
    [finding] = advise("slow.fwprof")
    assert (finding["code"], finding["function"], finding["line"]) == (
        "long-masking", "update", line_of("interrupts.c", "long-masking"))
    assert re.search(r"for up to \d+ us", finding["text"])
    assert advise("mended.fwprof") == []
    assert diff()["[masked]"]["percent"] < -90


@pytest.mark.parametrize("board", ["mps2-an385", "virt-rv32"])
def test_a_long_critical_section_in_exact_counts(board):
    for name, flags in ("slow", []), ("mended", ["-DMENDED"]):
        run(build_firmware("advice/interrupts.c", board=board, flags=["-DMASKING", *flags]),
            "--exact", board=board, output=f"{name}.fwprof")
    [finding] = advise("slow.fwprof")
    assert (finding["code"], finding["function"], finding["line"]) == (
        "long-masking", "update", line_of("interrupts.c", "long-masking") - 2)
    masked = sum(weight for stack, weight in stacks("slow.fwprof").items()
                 if stack[-2:] == ("update", "filter"))
    # Each of the 100 sections also has the two instructions that make the call.
    assert finding["share"] * report("slow.fwprof")["total"] == pytest.approx(masked + 200, abs=100)
    assert advise("mended.fwprof") == []


@pytest.mark.parametrize("level", ["-O2", "-O0"])
@pytest.mark.parametrize("board", ["mps2-an385", "virt-rv32"])
def test_critical_sections_are_told_from_their_likenesses(board, level):
    run(build_firmware("advice/sections.c", board=board, flags=[level]), "--exact", board=board)
    findings = [finding for finding in advise() if finding["code"] == "long-masking"]
    assert {(finding["function"], finding["other_functions"]) for finding in findings} == {
        ("long_in_place", 0), ("long_by_calls", 0), ("long_with_key", 0)}


@pytest.mark.parametrize("profile", ["sample", "stacks"])
def test_samples_give_the_shares_and_stacks_the_callers(profile):
    exact(slips("mps2-an385"))
    truth = {finding["code"]: finding for finding in advise("exact.fwprof")}
    run(slips("mps2-an385", profile=profile, options=["--rate", 20000]))
    findings = {finding["code"]: finding for finding in advise()}
    assert set(findings) == set(truth)
    for code, finding in findings.items():
        assert finding["share"] == pytest.approx(truth[code]["share"], abs=0.03)
        needs_stacks = profile == "sample" and code not in ("busy-wait", "unoptimised")
        assert finding["function"] == (None if needs_stacks else truth[code]["function"])
        assert ("To find the caller" in finding["text"]) == needs_stacks


def test_neither_report_nor_advise_needs_the_elf():
    shutil.copy(slips("mps2-an385"), "app.elf")
    exact("app.elf")
    findings = advise("exact.fwprof")
    assert advise("exact.fwprof", "--elf", "app.elf") == findings
    Path("app.elf").unlink()
    assert advise("exact.fwprof", "exact.fwprof") == findings
    assert fwprof("report", "exact.fwprof").stdout.splitlines()[-1] == (
        f"`fwprof advise` has {len(findings)} findings; the largest: {findings[0]['code']}, "
        f"{100 * findings[0]['share']:.1f}%.")
    assert f"soft-double in smooth (slips.c:{line_of('slips.c', 'soft-double')})\n" in fwprof(
        "advise", "exact.fwprof").stdout
    other = slips("mps2-an385", mended=True)
    assert "is not the firmware that was profiled" in fwprof(
        "advise", "exact.fwprof", "--elf", other, status=1).stderr


def test_clean_code_gets_no_word_from_report():
    exact(slips("mps2-an385", mended=True))
    assert "advise" not in fwprof("report", "exact.fwprof").stdout
    assert "No findings" in fwprof("advise", "exact.fwprof").stdout


def test_an_older_capture_says_what_was_not_checked():
    result = json.loads(fwprof("advise", "--json", FIXTURES / "capture-v1-stacks.fwprof").stdout)
    assert "busy-wait were not checked" in warnings(result)["no-firmware"]


def test_light_causes_are_pooled_or_left_out():
    def findings_of(*weights):
        capture = Capture()
        routine = capture.place(("__aeabi_dmul", "/src/libgcc/df.S", 1, 2))
        for number, weight in enumerate(weights):
            capture.sample([capture.place((f"user{number}", "app.c", 1, 2)), routine], weight)
        capture.sample([capture.place(("rest", "app.c", 1, 2))], 10000 - sum(weights))
        capture.save("made.fwprof")
        return [(finding["function"], finding["other_functions"], round(10000 * finding["share"]))
                for finding in advise("made.fwprof")]

    assert findings_of(99, 98, 97) == []
    assert findings_of(100, 98) == [("user0", 0, 100)]
    assert findings_of(140, 90, 80, 70) == [("user0", 3, 380)]
    assert findings_of(*range(99, 93, -1)) == [("user0", 5, 579)]
    assert findings_of(150, 140, 130, 120, 110, 105) == [("user0", 5, 755)]
    assert findings_of(900, 800, 300, 50) == [
        ("user0", 0, 900), ("user1", 0, 800), ("user2", 1, 350)]


def test_the_heap_is_charged_to_the_callers_of_a_wrapper():
    capture = Capture()
    malloc = capture.place(("malloc", "/src/libc/malloc.c", 1, 2))
    for names, weight in [(["parse", "xmalloc"], 40), (["send", "message_alloc"], 30),
                          (["port_malloc"], 28)]:
        capture.sample([*(capture.place((name, "app.c", 1, 2)) for name in names), malloc], weight)
    capture.sample([capture.place(("smooth", "app.c", 1, 2)),
                    capture.place(("__aeabi_dmul", "/src/libgcc/df.S", 1, 2))], 29)
    capture.save("made.fwprof")
    assert [finding["function"] for finding in advise("made.fwprof")] == [
        "parse", "message_alloc", "smooth", "port_malloc"]
    # The last follows another rule's finding, and so has its remedy again.
    assert re.findall("As above|uses the heap", fwprof("advise", "made.fwprof").stdout) == [
        "uses the heap", "As above", "uses the heap"]


def test_a_report_has_each_function_s_size_with_its_clones():
    elf = slips("mps2-an385")
    sizes = {}
    for size, name in re.findall(r"^\w+ (\w+) [tTW] (\w+)", output_of("nm", "-S", elf), re.M):
        sizes[name] = sizes.get(name, 0) + int(size, 16)
    found = column(exact(elf), "size")
    assert all(found[name] == sizes[name] for name in ["main", "smooth", "checksum", "memset"])
    inlined = {row["name"]: row["size"] for row in report("exact.fwprof", "--inline")["rows"]}
    assert inlined["to_millivolts"] is None and inlined["convert"] == sizes["convert"]
