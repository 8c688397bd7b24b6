"""`run --exact` with times: loops of known length, and the counts, are the truth."""

import json
from pathlib import Path

import pytest

from support.emulation import exact, periodic, run
from support.fwprof import build_firmware, column, fwprof, report, warnings
from support.kernels import STARTS, WAITS, kernel


def latency():
    rows = json.loads(fwprof("latency", "--json", "exact.fwprof").stdout)["rows"]
    return {(row["kind"], row["name"]): row for row in rows}


def instructions(row, result):
    return row["cpu"]["mean"] * row["count"] * result["rate"]


def test_counts_have_their_time_without_a_trace():
    whole = exact(periodic(), "--duration", 0.1)
    parts = [report("exact.fwprof", "--from", f"{at}ms", "--to", f"{at + 10}ms")
             for at in range(0, 100, 10)]
    assert sum(part["total"] for part in parts) == whole["total"]
    assert [column(part, "total").get("job", 0) for part in parts] == [0] + 9 * [
        column(whole, "total")["job"] / 9]
    slices = json.loads(fwprof("timeline", "--json", "exact.fwprof").stdout)["slices"]
    assert slices[5]["shares"]["[sleep]"] == pytest.approx(parts[5]["idle"], abs=1e-6)
    assert warnings(parts[5]) == {}
    assert "coarse-times" in warnings(report("exact.fwprof", "--from", "9ms", "--to", "17ms"))
    assert "--trace" in fwprof("latency", "exact.fwprof", status=1).stderr


def test_durations_are_those_of_the_loops():
    result = exact(periodic(), "--trace", "--duration", 0.1)
    rows = latency()
    job, tick, slow = rows["function", "job"], rows["interrupt", "SysTick"], rows[
        "function", "untouched"]
    assert (job["count"], tick["handler"]) == (9, "SysTick_Handler")
    assert 20000 < job["cpu"]["min"] * result["rate"] <= job["cpu"]["max"] * result["rate"] < 20010
    assert 20 < tick["wall"]["max"] * result["rate"] < 35
    assert [tick["period"][key] for key in ("min", "max")] == pytest.approx([1e-3, 1e-3], abs=1e-6)
    assert slow["wall"]["max"] == pytest.approx(slow["cpu"]["max"] + tick["wall"]["max"], abs=2e-9)
    story = fwprof("latency", "exact.fwprof", "--worst", "SysTick").stdout
    assert "%  SysTick: SysTick_Handler > spin" in story and "main" not in story


def test_a_loop_that_calls_nothing_is_traced_to_the_end():
    Path("stuck.c").write_text("int main(void) { for (;;) continue; }")
    exact(build_firmware(Path("stuck.c").resolve()), "--trace", "--duration", 0.02)
    drawn = json.loads(
        fwprof("timeline", "--json", "exact.fwprof", "--by", "task", "--step", "1ms").stdout)
    assert drawn["from_events"] and drawn["slices"][19]["shares"] == {"[no task]": 1}


def assert_trace_equals_counts(result, names):
    rows = latency()
    for name in names:
        row, counted = rows["function", name], column(result, "calls")[name]
        assert counted - 1 <= row["count"] <= counted
        assert instructions(row, result) / row["count"] == pytest.approx(
            column(result, "total")[name] / counted, rel=1 / counted)
    return rows


@pytest.mark.parametrize("board, flags", [
    *((board, [start]) for board in ("mps2-an385", "virt-rv32") for start in STARTS[:2]),
    ("mps2-an385", ["-DLIKE_threadx", WAITS, "-DTURNS=100"]),
    ("virt-rv32", ["-DLIKE_zephyr"]),
])
def test_preempted_functions_take_their_own_instructions(board, flags):
    result = exact(kernel(*flags, board=board), "--trace", "--until", "heavy_job:51", board=board)
    rows = assert_trace_equals_counts(result, ["heavy_job", "light_job"])
    tasks = column(report("--by", "task", "exact.fwprof"))
    heavy = next(name for name in tasks if name.startswith("heavy"))
    assert instructions(rows["task", heavy], result) == pytest.approx(tasks[heavy], rel=0.03)


@pytest.mark.parametrize("way", ["BY_MRET", "BY_SCHEDULER", "BY_CALL"])
def test_a_switch_inside_a_handler_keeps_durations_whole(way):
    elf = build_firmware("exact/switches.c", "exact/switches_riscv.S", board="virt-rv32",
                         flags=[f"-D{way}"])
    assert_trace_equals_counts(exact(elf, "--trace", board="virt-rv32"), ["spin"])


@pytest.mark.parametrize("options", [[], ["--exact", "--flat"]])
def test_a_trace_needs_exact_stacks(options):
    assert "--trace goes with --exact" in run(periodic(), "--trace", *options, status=2).stderr
