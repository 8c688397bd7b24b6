"""Timing calls on the target. The true times are known in instructions, which take 32 ns each."""

import re

import pytest

from support.calls import build_scenario, counts, edges, read_dump, timed_beside_exact
from support.emulation import run
from support.fwprof import build_firmware, fwprof, report, shares, warnings
from support.statistics import error_points
from support.workloads import duktape

(PLAIN, RECURSIVE, VERY_DEEP, INTERRUPTED, JUMPING, TOLD, UNTOLD, CLEARED, NARROW_CLOCK,
 WRAPPING_CLOCK, UNPRIVILEGED, ONLY_COUNTED) = range(1, 13)
VARIANTS = {"assembly": ("mps2-an385",), "portable": ("mps2-an385", "-DFWPROF_PORTABLE"),
            "m0": ("microbit",)}


class Times:
    def __init__(self, result):
        self.result = result
        self.rows = {row["name"]: row for row in result["rows"]}
        self.scale = result["seconds"] / result["total"] / 32e-9
        self.warnings = warnings(result)

    def check(self, key, **expected):
        found = {name: self.rows[name][key] * self.scale for name in expected}
        assert found == pytest.approx(expected, rel=0.025)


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


def test_interrupts_are_not_charged_to_the_code_that_they_interrupt(timed):
    times = timed(INTERRUPTED)
    assert set(times.warnings) == {"overhead-subtracted"}
    times.check("self", victim=80000, SysTick_Handler=50000, NMI_Handler=30000, SVC_Handler=80000)
    times.check("total", interrupted=80000, SysTick_Handler=50000)


def test_longjmp_and_alloca(timed):
    times = timed(JUMPING)
    assert set(times.warnings) == {"overhead-subtracted", "abandoned-calls"}
    assert times.warnings["abandoned-calls"].startswith("50 calls")
    calls = {pair: count for pair, count in edges(times.result).items() if pair[1] != "jumping"}
    assert calls == {("jumping", "thrower"): 30, ("jumping", "middle"): 10,
                     ("middle", "thrower"): 10, ("jumping", "big_frame"): 10,
                     ("jumping", "growing"): 1, ("growing", "small"): 1}
    times.check("self", middle=20000, big_frame=30000, small=1000)


def test_an_array_of_variable_length_is_no_task_switch():
    run(build_firmware("calls/arrays.c", board="microbit", profile="timed"), board="microbit")
    assert set(warnings(report())) == {"overhead-subtracted"}


def test_each_task_has_its_own_time(timed):
    times = timed(TOLD)
    assert set(times.warnings) == {"overhead-subtracted"}
    # The second task is still in its tenth job.
    times.check("total", first_task=40000, second_task=114000, job=154000)
    times.check("longest", job=12000)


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
    run(build_firmware(*sources, profile="timed", flags=["-DTICKS=100", "-DLIKE_FREERTOS=1"]))
    assert "untold-task-switch" in warnings(report())


def test_unprivileged_code_is_only_counted():
    times = Times(read_dump(build_scenario("timed", "timed"), UNPRIVILEGED))
    assert "unprivileged" in times.warnings["untimed-calls"]
    assert counts(times.result)["small"] == 3


def test_clearing_keeps_the_calls_in_progress_and_a_pause_counts_nothing(timed):
    times = timed(CLEARED)
    assert counts(times.result) == {"small": 2}
    times.check("self", around_a_clear=2000, small=2000)


def test_duktape_is_within_six_points_of_its_uninstrumented_profile():
    run(duktape(profile="timed", flags=["-fno-inline"]), output="timed.fwprof")
    run(duktape(flags=["-fno-inline"]), "--exact", output="exact.fwprof")
    _, folded = timed_beside_exact("timed.fwprof", "exact.fwprof")
    assert len(folded[0]) > 100 and error_points(*folded) <= 6
