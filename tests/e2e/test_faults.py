"""What happens to captures and earlier files when the process, the disk or memory fails."""

import os
import random
import re
import resource
import subprocess
import time
from pathlib import Path

import pytest

from support import capture_file
from support.boards import gdb_stub
from support.capture_file import Capture, flat, record
from support.emulation import fwprof_in_background, run
from support.fwprof import (BUILD, FIRMWARE, build_firmware, column, fwprof, report, wait_until,
                            warnings)
from support.process import output_of
from support.sim import Chip, OpenOcd, assert_workload_shares, workload
from support.swo import pc_packet
from support.symbols import GCC, SOURCES, code_of

EXPORTS = ["gmon", "pprof", "folded", "callgrind", "csv", "html"]
PROFILE = Path("profile.fwprof")


def disk_of(size):
    """For preexec_fn: no file can grow past that size."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def stored_total():
    return report()["total"] if PROFILE.exists() else 0


@pytest.mark.parametrize("seed", range(2))
def test_a_killed_capture_keeps_what_it_had_flushed(seed):
    with Chip(workload()) as chip, fwprof_in_background(
            "record", chip.elf, "--dap", chip.dap_address) as recorder:
        seen = wait_until(stored_total, "the first flush")
        seen = wait_until(lambda: (total := stored_total()) > max(seen, 500) and total, "another")
        time.sleep(random.Random(seed).random())
        recorder.kill()
    result = report()
    assert result["total"] >= seen and result["seconds"] > 0
    assert "incomplete-file" in warnings(result)
    assert_workload_shares(result)
    assert os.listdir() == [PROFILE.name]


def test_a_capture_killed_before_its_first_sample_leaves_no_trace():
    PROFILE.write_text("earlier")
    os.mkfifo("input")
    with fwprof_in_background("import", workload(), "input") as importer, open("input", "wb"):
        importer.kill()
        importer.wait()
    assert PROFILE.read_text() == "earlier"
    assert sorted(os.listdir()) == ["input", PROFILE.name]


def test_an_earlier_capture_becomes_old_only_when_there_is_a_new_one():
    PROFILE.write_text("earlier")
    fwprof("run", build_firmware("gate.c"), "--machine", "no-such-machine", status=1)
    assert os.listdir() == [PROFILE.name]
    run(build_firmware("gate.c"), "--exact", "--flat")
    assert Path("profile.fwprof.old").read_text() == "earlier"
    assert report()["total"] > 0


@pytest.mark.parametrize("path, cause", [
    ("missing/out", "No such file"), (".", "Is a directory"), ("/dev/full", "No space left")])
def test_an_unwritable_path_is_an_error_before_the_capture_starts(path, cause):
    with Chip(workload()) as chip:
        result = fwprof("record", chip.elf, "--dap", chip.dap_address, "-o", path, status=1)
        assert f"cannot write {path}: {cause}" in result.stderr and "wrote" not in result.stderr
        assert chip.stats()["packets"] == 0


def test_the_elf_cannot_be_overwritten():
    elf = Path("app.elf")
    elf.write_bytes(build_firmware("gate.c").read_bytes())
    assert "is the ELF itself" in run(elf, "--exact", output=elf, status=2).stderr
    assert os.listdir() == [elf.name]


def test_a_disk_that_is_full_at_the_first_flush_harms_no_earlier_file():
    PROFILE.write_text("earlier")
    with Chip(workload()) as chip:
        result = fwprof("record", chip.elf, "--dap", chip.dap_address, status=1,
                        preexec_fn=disk_of(100))
    assert "cannot write profile.fwprof" in result.stderr
    assert (os.listdir(), PROFILE.read_text()) == ([PROFILE.name], "earlier")


def test_a_disk_that_fills_up_ends_the_capture_and_keeps_it():
    with Chip(workload()) as chip:
        options = ["record", chip.elf, "--dap", chip.dap_address, "--method", "halt", "--no-times"]
        fwprof(*options, "--samples", 300, "--max-stopped", 100, "-o", "short")
        result = fwprof(*options, status=1, preexec_fn=disk_of(os.path.getsize("short") + 300))
        assert not chip.stats()["halted"]
    assert "cannot write profile.fwprof" in result.stderr and "holds the capture" in result.stderr
    assert report()["total"] > 0


@pytest.mark.parametrize("format_name", EXPORTS)
def test_an_export_appears_whole_or_not_at_all(format_name):
    flat({f"function{i}": i + 1 for i in range(500)}).save()
    Path("out").write_text("earlier")
    result = fwprof("export", "--format", format_name, "-o", "out", status=1,
                    preexec_fn=disk_of(200))
    assert "cannot write out" in result.stderr
    assert (sorted(os.listdir()), Path("out").read_text()) == (["out", PROFILE.name], "earlier")


def test_a_reader_skips_what_later_releases_may_add():
    data = flat({"a": 700, "b": 300}).data()
    added = record(200, b"new kind") + record(capture_file.METADATA, capture_file.encode(999, "x"))
    PROFILE.write_bytes(data[:8] + added + data[8:])
    result = report()
    assert (column(result), result["warnings"]) == ({"a": 700, "b": 300}, [])


@pytest.mark.parametrize("data, cause", [
    (b"", "not an fwprof capture file"),
    (b"gmon" + bytes(5_000_000), "fwprof import"),
    (capture_file.SIGNATURE + record(1, b"", version=2), "use a newer fwprof"),
    (flat({"a": 2**62, "b": 2**62}).data(), "more than 2^63")], ids=range(4))
def test_a_file_that_cannot_be_read_says_why(data, cause):
    PROFILE.write_bytes(data)
    assert cause in fwprof("report", status=1).stderr


def test_a_stack_past_the_depth_limit_is_cut_and_keeps_its_weight():
    Capture().sample(["main"] + ["again"] * 20_000, 500).save()
    totals = column(report(), "total")
    assert (totals["again"], totals["[cut short]"]) == (500, 500)


@pytest.mark.parametrize("format_name", ["auto", "gmon", "swo", "memory", "addresses", "capture"])
def test_endless_junk_is_refused_in_bounded_memory(format_name):
    """These can tell that no good input starts so; a stream or a log may hold anything at first."""
    words = (["report", "-"] if format_name == "capture"
             else ["import", workload(), "-", "--format", format_name])
    junk = random.Random(1).randbytes(1 << 20).replace(b"\n", b" ").replace(b"\r", b" ")
    with fwprof_in_background(*words, stdin=subprocess.PIPE) as process:
        with pytest.raises(BrokenPipeError):
            for _ in range(1000):
                os.write(process.stdin.fileno(), junk)
        _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) == 1
        assert "standard input" in process.stderr.read()
    assert usage.ru_maxrss < 1024 * 1024 and os.listdir() == []


def fail_each_allocation(*arguments, repeats_exactly=True, step=1):
    """Every run either fails for want of memory, or prints what a run with no failure does.

    Where a run is slow, only every `step`th allocation fails, unless FWPROF_THOROUGH is set.
    """
    words = [1 if os.environ.get("FWPROF_THOROUGH") else step, *arguments]
    result = subprocess.run([BUILD / "failing_allocations", *map(str, words)], text=True,
                            errors="replace", capture_output=True, stdin=subprocess.DEVNULL)
    assert result.returncode == 0, result.stderr[-6000:]
    outputs, errors = (re.findall(r"(.*?)\n@@ exit (\d+)\n", text, re.S)
                       for text in (result.stdout, result.stderr))
    assert len(outputs) > 5 and outputs[-1][1] == "0", errors[-1]
    for turn, ((output, status), (error, _)) in enumerate(zip(outputs, errors)):
        if status == "0":
            assert output == outputs[-1][0] or not repeats_exactly, turn
        else:
            assert status == "1" and "memory" in error, (turn, error)
    assert not [name for name in os.listdir() if name.startswith(".")]


@pytest.mark.parametrize("line", [
    "report a b --by line", "report a --tree --by task", "report a --bottom-up --json",
    "report counted --calls", "report a --by address --range 0 0xfffff", "report a --by context",
    "diff a b --fail-above 500 --function main", "diff a b --json", "help report --man",
    "export b --format html --base a -o out",
    *(f"export a --format {name} -o out" for name in EXPORTS)])
def test_each_allocation_of_a_view_can_fail(line):
    for name, rate in ("a", 1000), ("b", 3000):
        (Capture(rate=rate).sample(["main", "f/g@x.h"], 700, task="net").sample([7], 5, cut=True)
         .sample(["main", "f@y.c"], 300, interrupt=15).call("main", "f", 3).save(name))
    flat({"f": 500}).call("main", "f", 3).call("f", "main", 1).save("counted")
    fail_each_allocation(*line.split())


@pytest.mark.parametrize("line, step", [
    ("advise", 1), ("report --deepest", 1), ("report --by task --json", 1),
    ("advise --elf app.elf", 7), ("place --size 512 --exclude main -o fast.cmake", 7),
    ("export --format llvm-profile -o -", 7)])
def test_each_allocation_of_advice_can_fail(line, step):
    output_of(*GCC, "-O2", "-g", "-ffunction-sections", "-nostdlib", "-Wl,-e,main,-Ttext=0x1000",
              FIRMWARE / "advice" / "loops.c", "-o", "app.elf")
    code = code_of("app.elf")
    Path("stacks").write_text("".join(f"#0  {at:#x} in f ()\n#1  {code[-1]:#x} in main ()\n"
                                      for at in code))
    fwprof("import", "app.elf", "stacks")
    fail_each_allocation(*line.split(), step=step)


def test_each_allocation_of_an_import_can_fail():
    elf = workload()
    with Chip(elf) as chip:
        fwprof("record", elf, "--dap", chip.dap_address, "--samples", 200)
        Path("addresses").write_text(f"{chip.address('sixty'):#x}\n")
        Path("swo").write_bytes(pc_packet(chip.address("sixty")) * 40)
    fwprof("export", "--format", "gmon", "-o", "gmon")
    for name in "gmon", "addresses", "swo":
        fail_each_allocation("import", elf, name, "--format", name)
    fail_each_allocation("annotate", "sixty", repeats_exactly=False)


def test_each_allocation_of_reading_scattered_debug_information_can_fail():
    output_of(*GCC, "-Os", "-g", "-gsplit-dwarf", "-nostdlib", "-Wl,-e,main,-Ttext=0x1000",
              SOURCES / "twins.c", "-o", "app.elf")
    output_of("objcopy", "--only-keep-debug", "app.elf", "app.debug")
    output_of("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app.elf", "bare.elf")
    Path("pcs").write_text("".join(f"{at:#x}\n" for at in code_of("app.elf")))
    fail_each_allocation("import", "bare.elf", "pcs", "--format", "addresses", "--extra-elf",
                         "app.elf@0x40")
    assert "left or right" in column(report())


@pytest.mark.parametrize("options", [["--stacks"], ["--method", "pcsr"]], ids=["halt", "pcsr"])
def test_each_allocation_of_a_recording_can_fail(options):
    with Chip(workload()) as chip:
        words = ["record", chip.elf, "--samples", 1, *options]
        fail_each_allocation(*words, "--dap", chip.dap_address)
        assert not chip.stats()["halted"]
        with OpenOcd(chip) as openocd:
            fail_each_allocation(*words, "--openocd", openocd.tcl_address)
        assert not chip.stats()["halted"]


def test_each_allocation_of_a_gdb_client_can_fail():
    elf = build_firmware("gate.c", flags=["-DEXTRA_PERCENT=10000000"])
    with gdb_stub("mps2-an385", elf) as address:
        fail_each_allocation("record", elf, "--gdb", address, "--samples", 1, "--leave", "running",
                             step=5)


@pytest.mark.parametrize("options, step", [([], 13), (["--exact"], 29)], ids=["stream", "exact"])
def test_each_allocation_of_a_run_can_fail(options, step):
    elf = build_firmware("gate.c", profile="stacks", flags=["-DEXTRA_PERCENT=-99"])
    fail_each_allocation("run", elf, "--machine", "mps2-an385", *options, step=step)
