"""Stacks from other tools: GDB's backtraces, and Zephyr's `perf printbuf`."""

import re
from collections import Counter
from pathlib import Path

import pytest

from e2e.test_faults import fail_each_allocation
from support.boards import gdb_stub
from support.emulation import stacks
from support.fwprof import build_firmware, column, fwprof, report, warnings
from support.image import symbol_address
from support.process import output_of

STEPS = 150


def firmware(level="-O1"):
    return build_firmware("backtraces.c", flags=[level])


def imported(text, *options, elf=None):
    Path("log").write_text(text)
    fwprof("import", elf or firmware(), "log", *options)
    return stacks("profile.fwprof")


def stepped(level):
    """At each instruction, GDB's usual backtrace, and one in which every frame has its address."""
    Path("steps.gdb").write_text("break descend\ncontinue\ndelete\n" + STEPS * (
        "stepi\necho @usual\\n\nset width 60\nbt\nset width 0\necho @full\\n\n"
        "bt -frame-info location-and-address\nprint/x $pc\necho @end\\n\n"))
    with gdb_stub("mps2-an385", firmware(level), "-S") as address:
        log = output_of("gdb-multiarch", "-nx", "-batch", firmware(level), "-ex",
                        f"target remote {address}", "-x", "steps.gdb")
    return re.findall(r"@usual\n(.*?)@full\n(.*?)\$\d+ = (\w+)\n@end", log, re.S)


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])
def test_gdbs_backtraces_are_stacks_with_or_without_addresses(level):
    usual, full, pcs = zip(*stepped(level))
    assert len(pcs) == STEPS and sum(not text.startswith("#0  0x") for text in usual) > 20
    inlined = {"mix", "mix_twice", "start"}
    expected = Counter(tuple(name for name in re.findall(r" in (\w+) \(", text)[::-1]
                             if name not in inlined) for text in full)
    assert imported("".join(usual), elf=firmware(level)) == expected
    assert set(warnings(report())) <= {"few-samples"}

    # In heavily optimised code, GDB's line for an instruction is not always the table's last.
    if level != "-O2":
        lines = +Counter(column(report("--by", "line")))
        imported("\n".join(pcs), elf=firmware(level))
        assert lines == column(report("--by", "line"))


def frame(number, name, offset):
    return f"#{number}  {symbol_address(firmware(), name) + offset:#010x} in {name} ()\n"


def test_frames_of_every_kind():
    whole = frame(0, "leaf", 2) + frame(1, "descend", 8) + frame(2, "main", 8)
    result = imported(
        "".join(f"[12:00:01] (gdb) {line}" for line in whole.splitlines(True))
        + whole + frame(1, "descend", 8)
        + "#0  leaf () at moved.c:1\n#1  <signal handler called>\n" + frame(2, "descend", 0)
        + frame(0, "leaf", 2) + frame(2, "main", 8)
        + frame(0, "descend", 2) + "#1  0xdeadbeee in ?? ()\n"
        + frame(0, "main", 2) + "Backtrace stopped: previous frame identical to this frame\n"
        + "#0  gone () at gone.c:3\n")
    assert result == {("main", "descend", "leaf"): 2, ("descend", "leaf"): 1,
                      ("[cut short]", "leaf"): 1, ("[cut short]", "descend"): 1,
                      ("[cut short]", "main"): 1, ("[unknown]",): 1}
    assert "1 backtraces start with no address" in warnings(report())["unplaced-frames"]


def test_backtraces_of_all_threads_are_told_apart_and_warned_of():
    imported(3 * ('Thread 2 (Thread 536871 "radio" (Name: radio)):\n' + frame(0, "leaf", 2)
                  + "\nThread 1 (Thread 1.1 (CPU#0 [running])):\n" + frame(0, "main", 2)))
    assert column(report("--by", "task")) == {"radio": 3, "Thread 1": 3}
    assert "all-threads" in warnings(report())


def printbuf(*samples):
    words = [word for sample in samples for word in (len(sample), *sample)]
    return f"Perf buf length {len(words)}\r\n" + "".join(f"{word:016x}\r\n" for word in words)


def places():
    """A PC in each function, and a return address in each."""
    starts = [symbol_address(firmware(), name) for name in ("leaf", "descend", "main")]
    return [start + 2 for start in starts], [start + 9 for start in starts]


def test_zephyrs_link_register_is_a_caller_only_where_it_adds_one():
    (leaf, descend, _), (in_leaf, in_descend, in_main) = places()
    prompt = "\x1b[1;32muart:~$ \x1b[m"
    result = imported(
        f"*** Booting Zephyr OS ***\r\n{prompt}perf record 200 50\r\nEnabled perf\r\nPerf done!\r\n"
        f"{prompt}perf printbuf\r\n" + printbuf(
            [leaf, in_descend, in_main, 0], [leaf, in_descend, in_descend, in_main],
            [leaf, in_leaf, in_descend, in_main, 0xaaaaaaaa],
            [leaf, 0xfffffff9, in_descend, in_main], [descend, in_main], [descend]) + prompt)
    assert result == {("main", "descend", "leaf"): 4, ("main", "descend"): 1, ("descend",): 1}
    assert (report()["method"], report()["seconds"]) == ("zephyr-perf", 6 / 50)
    assert set(warnings(report())) <= {"few-samples"}


def test_of_several_zephyr_dumps_the_last_whole_one_is_taken():
    (leaf, descend, main), _ = places()
    log = printbuf([leaf]) + printbuf([descend]) + printbuf([main], [main])[:-20]
    log += "\n" + printbuf()
    assert imported(log) == {("descend",): 1} and "number 2" in warnings(report())["several-dumps"]
    assert imported(log, "--dump", 1) == {("leaf",): 1}
    assert "several-dumps" not in warnings(report())


@pytest.mark.parametrize("lost", range(5, 9))
def test_a_lost_line_of_a_zephyr_dump_costs_one_sample(lost):
    (leaf, _, _), (_, in_descend, in_main) = places()
    lines = printbuf(*[[leaf, in_descend, in_main]] * 5).splitlines()
    del lines[lost]
    assert imported("\n".join(lines)) == {("main", "descend", "leaf"): 4}
    assert "16 of its 20 words" in warnings(report())["partial-tables"]


@pytest.mark.parametrize("kind", ["backtraces", "zephyr", "list"])
def test_each_allocation_may_fail(kind):
    (leaf, _, _), (_, in_descend, _) = places()
    Path("log").write_text({
        "backtraces": "Thread 1 (x):\n#0  leaf () at backtraces.c:20\n" + frame(1, "descend", 8),
        "zephyr": printbuf([leaf, in_descend]), "list": f"pc,count\n{leaf:#x},2\n"}[kind])
    fail_each_allocation("import", firmware(), "log")
