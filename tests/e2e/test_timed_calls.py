"""Timing calls on the target. The true times are known in instructions, which take 32 ns each."""

import re
import shutil

import pytest

from support.boards import SIMULATED, TESTED_BOARDS
from support.calls import build_scenario, counts, edges, read_dump, timed_beside_exact
from support.consumers import callgrind_annotate, pprof
from support.emulation import run
from support.fwprof import FIXTURES, build_firmware, column, fwprof, report, shares, warnings
from support.statistics import error_points
from support.workloads import duktape, ledger

(PLAIN, RECURSIVE, VERY_DEEP, INTERRUPTED, JUMPING, TOLD, UNTOLD, CLEARED, SHORT_LIVED, LENGTHY,
 FIRST_TASK, NARROW_CLOCK, WRAPPING_CLOCK, UNPRIVILEGED, ONLY_COUNTED) = range(1, 16)
CORTEX_M = {"assembly": ("mps2-an385",), "portable": ("mps2-an385", "-DFWPROF_PORTABLE"),
            "m0": ("microbit",)}
RISCV = {"rv32": ("virt-rv32",), "rv32-mtime": ("virt-rv32", "-DBY_MTIME"), "rv64": ("virt-rv64",)}
VARIANTS = CORTEX_M | RISCV
SECOND_TASK = "a second task, with a long name"


class Times:
    def __init__(self, result):
        self.result = result
        self.rows = {row["name"]: row for row in result["rows"]}
        self.scale = result["seconds"] / result["total"] / 32e-9
        self.warnings = warnings(result)

    def check(self, key, **expected):
        found = {name: self.rows[name][key] * self.scale for name in expected}
        assert found == pytest.approx(expected, rel=0.025)

    def check_rows(self, *options, **expected):
        """The self times in another report of the same capture. Others are under 1% together."""
        found = {name: weight * self.scale for name, weight in column(report(*options)).items()}
        assert {name: found.pop(name) for name in expected} == pytest.approx(expected, rel=0.025)
        assert sum(found.values()) < 0.01 * sum(expected.values())


@pytest.fixture(params=VARIANTS)
def timed(request):
    board, *flags = VARIANTS[request.param]
    elf = build_scenario("timed", "timed", *flags, board=board)
    return lambda number: Times(read_dump(elf, number, board))


@pytest.mark.parametrize("number", [PLAIN, NARROW_CLOCK, WRAPPING_CLOCK])
def test_self_total_and_longest_are_net_of_the_overhead(timed, number):
    times = timed(number)
    assert times.result["unit"] == "ticks" and set(times.warnings) == {"overhead-subtracted"}
    assert counts(times.result) == {"plain": 1, "small": 40, "inlined": 20, "varied": 20,
                                    "tiny": 20}
    assert edges(times.result)["inlined", "small"] == 20
    times.check("self", plain=40000, small=40000, inlined=10000, varied=42000)
    times.check("total", plain=132000, small=40000, inlined=30000)
    times.check("longest", plain=132000, small=1000, varied=4000)
    assert [name for name, row in times.rows.items() if row.get("too_short")] == ["tiny"]


@pytest.mark.parametrize("timed", ["assembly"], indirect=True)
def test_the_report_says_what_it_subtracted(timed):
    timed(PLAIN)
    shown = fwprof("report")
    assert "subtracted" in shown.stdout + shown.stderr and "Too short" in shown.stdout


def test_a_build_that_can_time_can_also_just_count(timed):
    result = timed(ONLY_COUNTED).result
    assert result["unit"] == "samples" and counts(result) == counts(timed(PLAIN).result)


def test_recursion_counts_once(timed):
    times = timed(RECURSIVE)
    times.check("self", ping=6000, pong=10000)
    times.check("total", recursive=16000, ping=14000, pong=15000)


def test_a_full_shadow_stack_loses_no_count(timed):
    times = timed(VERY_DEEP)
    assert counts(times.result) == {"very_deep": 1, "ping": 21, "pong": 20, "small": 1}
    assert int(re.search(r"give it (\d+) bytes", times.warnings["shadow-stack-full"])[1]) > 42 * 256
    times.check("self", small=1000)
    times.check("total", very_deep=62000)


@pytest.mark.parametrize("timed", CORTEX_M, indirect=True)
def test_interrupts_are_not_charged_to_the_code_that_they_interrupt(timed):
    times = timed(INTERRUPTED)
    assert set(times.warnings) == {"overhead-subtracted"}
    times.check("self", victim=80000, SysTick_Handler=50000, NMI_Handler=30000, SVC_Handler=80000)
    times.check("total", interrupted=80000, SysTick_Handler=50000)
    times.check_rows("--by", "context", thread=80000, SysTick=50000, NMI=30000, SVCall=80000)
    assert not [pair for pair in edges(times.result) if pair[1].endswith("Handler")]


@pytest.mark.parametrize("timed", RISCV, indirect=True)
def test_a_handler_that_tells_of_itself_has_its_own_context(timed):
    times = timed(INTERRUPTED)
    assert set(times.warnings) == {"overhead-subtracted"}
    times.check("total", interrupted=80000, trap_handler=130000, serve_trap=50000)
    times.check_rows("--by", "context", thread=80000, interrupt=130000)
    assert {pair for pair in edges(times.result) if pair[0] != "scenario"} == {
        ("interrupted", "victim"), ("trap_handler", "serve_trap")}


def test_a_handler_that_does_not_is_reported_and_has_no_caller():
    elf = build_scenario("timed", "timed", "-DUNTOLD", board="virt-rv32")
    times = Times(read_dump(elf, INTERRUPTED, "virt-rv32"))
    assert times.warnings["untold-interrupt"].startswith("untold_handler")
    assert counts(times.result)["untold_handler"] == 10
    assert "untold_handler" not in {callee for _, callee in edges(times.result)}
    times.check_rows("--by", "context", thread=80000, interrupt=80000)


def test_longjmp_and_alloca(timed):
    times = timed(JUMPING)
    assert set(times.warnings) == {"overhead-subtracted", "abandoned-calls"}
    assert times.warnings["abandoned-calls"].startswith("50 calls")
    calls = {pair: count for pair, count in edges(times.result).items() if pair[1] != "jumping"}
    assert calls == {("jumping", "thrower"): 30, ("jumping", "middle"): 10,
                     ("middle", "thrower"): 10, ("jumping", "big_frame"): 10,
                     ("jumping", "growing"): 1, ("growing", "small"): 1}
    times.check("self", middle=20000, big_frame=30000, small=1000)


# ColdFire pops arguments late, and SH-4 saves its return address last, so neither can tell.
@pytest.mark.parametrize("board", sorted(set(TESTED_BOARDS) - {"mcf5208evb", "r2d", SIMULATED}))
def test_a_function_that_longjmp_has_left_is_not_taken_for_the_next_caller(board):
    run(build_firmware("calls/jumps.c", board=board, profile="timed"), board=board)
    assert {pair: count for pair, count in edges(report("--calls")).items() if count > 1} == {
        ("jumping", "thrower"): 10, ("jumping", "middle"): 10, ("middle", "thrower"): 10,
        ("jumping", "returns"): 10}


def test_an_array_of_variable_length_is_no_task_switch():
    run(build_firmware("calls/arrays.c", board="microbit", profile="timed"), board="microbit")
    assert set(warnings(report())) == {"overhead-subtracted"}


def test_each_task_has_its_own_time(timed):
    times = timed(TOLD)
    assert set(times.warnings) == {"overhead-subtracted"}
    # The second task is still in its tenth job.
    times.check("total", first_task=40000, second_task=114000, job=154000)
    times.check("longest", job=12000)
    tasks = column(report("--by", "task"))
    for task, entry, work in ("first", "first_task", 40000), (SECOND_TASK, "second_task", 114000):
        assert tasks[task] == pytest.approx(times.rows[entry]["total"], rel=0.005)
        own = column(report("--task", task))
        assert own["job"] * times.scale == pytest.approx(work, rel=0.01)


def test_a_task_is_not_called_by_the_function_before_its_exit(timed):
    result = timed(TOLD).result
    assert "never_runs" not in column(result)
    assert "second_task" not in {callee for _, callee in edges(result)}


def test_the_first_task_begins_on_its_own_stack(timed):
    result = timed(FIRST_TASK).result
    assert {pair for pair in edges(result) if pair[0] != "scenario"} == {
        ("start_scheduler", "launch"), ("only_task", "small")}
    assert {"launch", "start_scheduler"}.isdisjoint(column(report("--task", "only")))


def test_deleted_tasks_give_their_frames_back(timed):
    times = timed(SHORT_LIVED)
    assert set(times.warnings) == {"overhead-subtracted", "unknown-code"}
    assert counts(times.result) == {"doomed_task": 5, "dive": 30, "job": 5, "yield": 10, "pick": 10,
                                    "small": 1}
    times.check("self", job=50000)
    tasks = column(report("--by", "task"))
    assert len([name for name in tasks if re.fullmatch(r"task \d+", name)]) == 5
    # The first task spends 8,000 or more in code that has no hooks. Times are good to 1%.
    assert column(report("--task", "first"))["[unknown]"] * times.scale > 8000 * 0.99


def test_times_carry_into_their_upper_halves(timed):
    times = timed(LENGTHY)
    times.check("self", small=24e6, varied=24e6)
    times.check("total", lengthy=48e6, small=24e6, varied=24e6)
    times.check("longest", lengthy=48e6, small=1000, varied=24e6)
    # Its time is near zero, on either side. Less than one carry of a nanosecond clock is allowed.
    assert times.rows["tiny"]["total"] * times.scale < 2**24 / 32
    # The firmware told of this task before it started the profiler.
    times.check_rows("--by", "task", first=48e6)


def test_a_switch_that_was_not_told_of_is_reported(timed):
    times = timed(UNTOLD)
    assert "fwprof_task_switch" in times.warnings["untold-task-switch"]
    assert counts(times.result)["job"] == 20


def test_a_pre_emptive_scheduler():
    sources = "scheduler_tasks.c", "scheduler.c"
    run(build_firmware(*sources, profile="timed", flags=["-DTICKS=100"]))
    result = report()
    assert set(warnings(result)) == {"overhead-subtracted"}
    found = [shares(result, "total")[f"{name}_task"] for name in ("radio", "motor", "logger")]
    assert found == pytest.approx([0.6, 0.3, 0.1], abs=0.01)
    tasks = shares(report("--by", "task"))
    assert [tasks["radio"], tasks["motor"], tasks["logger"]] == pytest.approx(found, abs=0.002)
    run(build_firmware(*sources, profile="timed", flags=["-DTICKS=100", "-DLIKE_FREERTOS=1"]))
    assert "untold-task-switch" in warnings(report())


def test_unprivileged_code_is_only_counted():
    times = Times(read_dump(build_scenario("timed", "timed"), UNPRIVILEGED))
    assert "unprivileged" in times.warnings["untimed-calls"]
    assert counts(times.result)["small"] == 3


def test_clearing_keeps_the_calls_in_progress_and_a_pause_counts_nothing(timed):
    times = timed(CLEARED)
    assert counts(times.result) == {"small": 2}
    # It is also charged the way into and out of the three calls of the runtime.
    assert 2000 <= times.rows["around_a_clear"]["self"] * times.scale <= 2075
    times.check("self", small=2000)


@pytest.mark.slow  # It compiles Duktape twice, in ways that no other test needs.
def test_duktape_is_within_six_points_of_its_uninstrumented_profile():
    run(duktape(profile="timed", flags=["-fno-inline"]), output="timed.fwprof")
    run(duktape(flags=["-fno-inline"]), "--exact", output="exact.fwprof")
    _, folded = timed_beside_exact("timed.fwprof", "exact.fwprof")
    assert len(folded[0]) > 100 and error_points(*folded) <= 6


def test_no_longest_call_is_shorter_than_the_mean_or_longer_than_the_total():
    run(ledger(profile="timed"))
    rows = [row for row in report()["rows"] if row["calls"]]
    assert len(rows) > 300
    assert [row["name"] for row in rows
            if not row["total"] / row["calls"] <= row["longest"] <= row["total"]] == []


@pytest.mark.parametrize("fresh", [True, False])
def test_a_timed_capture_charges_no_line(fresh):
    if fresh:
        run(build_firmware("checksum.c", profile="timed"))
    else:
        shutil.copy(FIXTURES / "capture-v1-timed.fwprof", "profile.fwprof")
    by_line = report("--by", "line")
    assert column(by_line) == {name: own for name, own in column(report()).items() if own}
    assert "whole calls" in warnings(by_line)["no-lines"]
    assert by_line["rows"][0]["function"] == by_line["rows"][0]["name"]
    assert column(report("--inline")) == column(report())
    fwprof("export", "--format", "pprof", "-o", "out.pb.gz")
    assert not re.search(r"\.c:[1-9]", pprof("out.pb.gz", "-top", "-lines"))
    fwprof("export", "--format", "callgrind", "-o", "callgrind.out")
    assert "checksum" in callgrind_annotate("callgrind.out", "--threshold=90")
    assert "whole calls" in fwprof("annotate", "checksum", status=1).stderr
