"""The runtime's sampler under QEMU: its shares, its rate, and the cases that bias simpler ones."""

import re

import pytest

from support.emulation import run, stacks
from support.fwprof import ROOT, build_firmware, column, report, shares, warnings
from support.statistics import share_margin

BOARDS = ["microbit", "mps2-an385", "mps2-an386", "mps2-an505"]


def sample(source, *flags, board="mps2-an385", profile="sample", options=(), status=0):
    sources = [source] if isinstance(source, str) else source
    elf = build_firmware(*sources, board=board, profile=profile, options=options, flags=flags)
    # Otherwise the guest sleeps by the host's clock, and a run does not repeat.
    return run(elf, "--", "-icount", "shift=5,sleep=off", board=board, status=status)


def scenario(name, *flags, **keywords):
    return sample("sampling/biases.c", f"-DSCENARIO={name}", *flags, **keywords)


def assert_shares(result, expected, slack=0.005):
    for name, share in expected.items():
        assert shares(result).get(name, 0) == pytest.approx(
            share, abs=share_margin(share, result["total"]) + slack), shares(result)


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("timer, flags", [("systick", []), ("timer", ["-DPROCESS_STACK"])])
def test_each_core_and_timer_gives_true_shares(board, timer, flags):
    sample("sampling/split.c", *flags, board=board, options=["--timer", timer])
    result = report()
    assert_shares(result, {"major": 0.7, "minor": 0.3, "[masked]": 0}, slack=0)
    assert result["seconds"] == pytest.approx(0.4, rel=0.04)
    assert not any(result["losses"].values())


@pytest.mark.parametrize("options", [["--memory", 256], ["--rate", 100000]])
def test_least_memory_and_highest_rate(options):
    sample("sampling/split.c", "-DPROCESS_STACK", "-DMILLISECONDS=100", options=options)
    assert_shares(report(), {"major": 0.7, "minor": 0.3, "[masked]": 0}, slack=0)
    assert not any(report()["losses"].values())


@pytest.mark.parametrize("timer", ["systick", "timer"])
def test_the_rate_is_true_by_another_clock(timer):
    ticks = int(scenario("timed_run", "-DMILLISECONDS=2000", options=["--timer", timer]).stdout)
    assert report()["seconds"] == pytest.approx(ticks / 25e6, rel=0.015)


@pytest.mark.parametrize("rate", [100, 1000, 2000])
def test_work_locked_to_a_tick_is_seen(rate):
    scenario("locked_to_tick", f"-DMILLISECONDS={min(4000, 3000000 // rate)}",
             options=["--rate", rate])
    assert_shares(report(), {"minor": 0.2})


@pytest.mark.parametrize("timer", ["systick", "timer"])
@pytest.mark.parametrize("periods", [1, 10, 200])
def test_masked_time_is_not_blamed_on_the_code_that_unmasks(timer, periods):
    scenario("masked", f"-DCYCLE_TURNS={1563 * periods}", options=["--timer", timer])
    result = report()
    assert_shares(result, {"[masked]": 0.3, "major": 0.7, "masked": 0, "main": 0}, slack=0.015)
    assert "NMI" in warnings(result)["late-samples"]


def test_an_nmi_sees_inside_masked_code():
    scenario("masked", options=["--timer", "nmi"])
    assert_shares(report(), {"minor": 0.3, "major": 0.7})
    assert not warnings(report())


@pytest.mark.parametrize("name", ["asleep", "asleep_masked"])
def test_sleep_has_its_own_row(name):
    scenario(name, "-DMILLISECONDS=1000", options=["--rate", 2000])
    assert_shares(report(), {"[sleep]": 0.8, "minor": 0.2})


def test_a_sample_knows_its_interrupt():
    scenario("busy_handler")
    assert_shares(report(), {"minor": 0.2})
    in_handler = [count for name, count in column(report("--by", "context")).items()
                  if "IRQ 8" in name]
    assert in_handler == [pytest.approx(column(report())["minor"], rel=0.02)]


def test_flushing_more_often_than_sampling_starves_nothing():
    scenario("flushing_often", options=["--rate", 1000])
    assert column(report())["major"] == pytest.approx(500, rel=0.05)
    assert not any(report()["losses"].values())


def test_the_applications_tick_keeps_its_period():
    ticks = int(scenario("own_tick", "-DOWNS_SYSTICK").stdout)
    assert ticks == pytest.approx(500 * 25000, abs=500)
    assert column(report())["major"] > 4700


@pytest.mark.parametrize("name, control", [("timer_taken", 7), ("timer_stopped", 0)])
def test_a_lost_timer_is_reported_and_left_alone(name, control):
    output = scenario(name).stdout
    assert "stopped or taken over" in output and f"reload 24999, control {control}" in output
    assert "spare timer" in warnings(report())["timer-stopped"]
    assert report()["total"] == pytest.approx(1000, rel=0.03)


def test_a_timer_that_never_fires_is_explained():
    assert "the timer never fired" in scenario("never_interrupted", status=1).stderr


def test_each_misconfiguration_has_its_name():
    elf = build_firmware("sampling/errors.c", options=["--runtime"])
    said = dict(line.split(": ") for line in run(elf, "--exact", "--flat").stdout.splitlines())
    expected = {
        "no error": ["good", "least memory", "least memory for RTT"],
        "memory block": ["null memory", "little memory", "little memory for stacks"],
        "nothing to record": ["no timer"],
        "nowhere to go": ["no transport"],
        "cannot make that rate": ["no rate", "no clock", "high rate", "low rate"],
        "RTT channel": ["RTT channel taken", "RTT channel absent"],
        "running already": ["twice"],
        "something else uses the timer": ["SysTick in use"],
        "unprivileged": ["unprivileged"],
    }
    assert [(name, said[name]) for words, names in expected.items() for name in names
            if words not in said[name]] == []


@pytest.mark.parametrize("board", ["microbit", "mps2-an385", "mps2-an505"])
def test_the_assembly_equals_the_portable_c(board):
    elf = build_firmware("sampling/equivalence.c", board=board, options=["--runtime"],
                         flags=[f"-I{ROOT}/runtime/port/cortex-m"])
    output = run(elf, "--exact", "--flat", board=board).stdout
    assert "main stack: same" in output and "process stack: same" in output
    if board != "microbit":
        # The others are the slow samples, and those after them.
        assert int(re.search(r"SysTick: (\d+)%", output)[1]) >= 80


def test_each_task_has_its_true_share_though_blocks_are_reused():
    sample(["scheduler_tasks.c", "scheduler.c"], "-DREUSE", "-DTICKS=300")
    assert_shares(report("--by", "task"), {"radio": 0.3, "motor": 0.15, "logger": 0.05,
                                           "update": 0.3, "display": 0.15, "shell": 0.05})


@pytest.mark.parametrize("board", ["microbit", "mps2-an386"])
def test_each_tasks_stack_is_its_own(board):
    sample(["scheduler_tasks.c", "scheduler.c"], "-DTICKS=300", board=board, profile="stacks",
           options=["--rate", 3000])
    for task in ["radio", "motor", "logger"]:
        totals = shares(report("--task", task), "total")
        assert totals[f"{task}_task"] > 0.97
        assert [name for name in totals if name.endswith("_task")] == [f"{task}_task"]


def test_a_short_copy_names_the_size_that_would_do():
    sample("sampling/deep.c", profile="stacks", options=["--stack-bytes", 512])
    cut, size = re.search(r"(\d+) were deeper.*stack_bytes = (\d+)",
                          warnings(report())["short-stacks"]).groups()
    assert int(cut) >= 0.98 * report()["total"] and 2048 < int(size) < 3072

    sample("sampling/deep.c", profile="stacks", options=["--stack-bytes", size])
    assert "short-stacks" not in warnings(report())
    commonest = max(stacks("profile.fwprof").items(), key=lambda item: item[1])[0]
    assert commonest[-23:] == ("main", *["descend"] * 21, "major")


def test_a_stack_with_no_known_top_is_not_read():
    sample("sampling/split.c", "-DPROCESS_STACK", "-DMILLISECONDS=100", profile="stacks")
    assert "no known top" in warnings(report())["short-stacks"]
    assert_shares(report(), {"major": 0.7})
