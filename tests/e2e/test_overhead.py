"""The profiler's own cost, and the duration, against exact counts."""

import re
from pathlib import Path

import pytest

from support.emulation import exact, run
from support.fwprof import FIXTURES, build_firmware, fwprof, report, warnings


def workload(board="mps2-an385", profile="none", *options):
    return build_firmware("conformance/workload.c", board=board, profile=profile, options=options,
                          flags=["-DROUNDS=1000"])


@pytest.mark.parametrize("board, profile, options", [
    ("mps2-an385", "sample", ["--timer", "systick"]),
    ("mps2-an385", "stacks", ["--timer", "timer", "--rate", 5000]),
    ("mps2-an385", "sample", ["--timer", "nmi"]),
    ("microbit", "sample", ["--timer", "timer"]),
    ("virt-rv32", "sample", []),
    ("versatilepb", "stacks", ["--rate", 2000]),
], ids=str)
def test_the_overhead_is_within_a_quarter_of_the_truth(board, profile, options):
    elf = workload(board, profile, *options)
    without, whole = (exact(each, "--flat", board=board) for each in [workload(board), elf])
    run(elf, board=board)
    assert report()["overhead"] == pytest.approx(1 - without["total"] / whole["total"], rel=0.25)
    assert report()["seconds"] == pytest.approx(whole["seconds"], rel=0.03)
    assert without["overhead"] == 0


def test_a_high_overhead_is_shown_and_its_advice_works():
    run(workload("mps2-an385", "stacks", "--rate", 10000))
    result = report()
    assert f"the profiler took {result['overhead']:.2%} of the time" in " ".join(
        fwprof("report").stdout.split())
    assert f"{result['overhead']:.2%} of the time" in fwprof(
        "export", "--format", "html", "-o", "-").stdout
    assert report("--range", "0", "0x1000")["overhead"] == result["overhead"]

    rate = re.search(r"a rate of (\d+) Hz would cost about 2%", warnings(result)["high-overhead"])
    run(workload("mps2-an385", "stacks", "--rate", rate[1]))
    assert report()["overhead"] == pytest.approx(0.02, rel=0.5)
    assert "high-overhead" not in warnings(report())


def test_merging_weighs_each_overhead_by_its_time():
    run(workload("mps2-an385", "sample"), output="whole.fwprof")
    run(workload("mps2-an385", "sample"), "--duration", 0.01, output="start.fwprof")
    parts = [report(name) for name in ["whole.fwprof", "start.fwprof"]]
    assert parts[1]["overhead"] > 1.2 * parts[0]["overhead"]
    merged = report("whole.fwprof", "start.fwprof")
    assert merged["overhead"] * merged["seconds"] == pytest.approx(
        sum(part["overhead"] * part["seconds"] for part in parts), rel=1e-3)


def test_what_was_not_measured_is_null():
    fwprof("import", FIXTURES / "stream-v1.elf", FIXTURES / "stream-v1.bin")
    assert report()["overhead"] is None and "profiler took" not in fwprof("report").stdout

    elf = workload("mps2-an385", "sample")
    run(elf, output="measured.fwprof")
    Path("pcs.txt").write_text("0x100\n" * 10)
    fwprof("import", elf, "pcs.txt", "--rate", 1000, "-o", "listed.fwprof")
    for names in [["measured.fwprof", "listed.fwprof"], ["listed.fwprof", "measured.fwprof"]]:
        assert report(*names)["overhead"] is None
