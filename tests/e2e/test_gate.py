"""`diff --fail-above` never passes what it could not check, nor blames a function for another."""

from pathlib import Path

import pytest

from support.capture_file import ASLEEP, Capture, flat
from support.consumers import callgrind_costs
from support.emulation import exact, periodic, qemu_that_hides, run
from support.fwprof import FIXTURES, build_firmware, column, fwprof, report, warnings
from support.image import symbol_address
from support.stream import encode, join

UNTIL = ["--exact", "--until", "job:11"]
DURATION = ["--exact", "--duration", 0.1]


def gate(*options, status, files=("old", "new")):
    result = fwprof("diff", *files, "--fail-above", 1, *options, status=status)
    assert status != 1 or result.stdout == ""
    return result.stderr


def run_both(old, new, *options):
    run(old, *options, output="old")
    run(new, *options, output="new")


@pytest.mark.parametrize("options", [UNTIL, DURATION])
def test_a_slower_job_fails_though_the_firmware_never_exits(options):
    run_both(periodic(), periodic("-DJOB=40000"), *options)
    assert "job (+299." in gate("--function", "job", status=3)
    gate("--function", "untouched", files=["new", "old"], status=0)


def test_samples_to_an_entry_can_be_gated():
    run_both(*(periodic(f"-DJOB={job}", profile="sample") for job in (10000, 20000)),
             "--until", "job:31")
    assert "the total cost" in gate(status=3)
    assert "noise hides any growth below" in gate(files=["old", "old"], status=0)


def test_a_slower_handler_is_not_blamed_on_what_it_interrupts():
    run_both(periodic(), periodic("-DTICK=1000"), *UNTIL)
    verdict = gate("--function", "untouched", "--function", "SysTick_Handler", status=3)
    assert "the total cost" in verdict and "SysTick_Handler" in verdict
    assert "untouched" not in verdict


def test_an_interrupt_is_no_callee_and_makes_no_cycle():
    exact(periodic("-DTICK=1000"), "--until", "job:11")
    result = report("--calls", "exact.fwprof")
    own, total = column(result), column(result, "total")
    assert total["untouched"] == own["untouched"] + 10 * (2 * 20000 + 1)
    assert total["SysTick_Handler"] == own["SysTick_Handler"] + 110 * (2 * 1000 + 1)
    assert total["spin"] == own["spin"]
    assert not any(row.get("cycle") for row in result["rows"])
    names = [row["name"] for row in result["rows"]]
    assert [edge["caller"] for edge in result["edges"]
            if names[edge["callee"]] == "SysTick_Handler"] == [None]

    fwprof("export", "exact.fwprof", "--format", "callgrind", "-o", "callgrind.out")
    assert callgrind_costs("callgrind.out", inclusive=True)["untouched"] == total["untouched"]
    listing = fwprof("annotate", "untouched", "exact.fwprof").stdout
    assert f"{100 * total['untouched'] / result['total']:.1f}% with callees" in listing


def test_a_sampled_interrupt_is_no_callee_either():
    run(periodic("-DTICK=10000", profile="stacks"), "--duration", 1)
    total = column(report(), "total")
    # Each is its own instructions' share of the 1,000 samples.
    assert total["SysTick_Handler"] == pytest.approx(640, abs=70)
    assert total["untouched"] == pytest.approx(128, abs=50)


@pytest.mark.parametrize("options, words", [(DURATION, "--until"), (UNTIL, "wait_for shrank")])
def test_busy_waiting_does_not_hide_a_slower_job(options, words):
    run_both(periodic("-DBUSY_WAIT"), periodic("-DBUSY_WAIT", "-DJOB=40000"), *options)
    assert words in gate(status=1)


def test_a_duration_that_qemu_cannot_tell_is_refused():
    qemu = ["--qemu", qemu_that_hides("qemu_clock_deadline_ns_all")]
    run_both(periodic(), periodic("-DJOB=40000"), *qemu, "--exact", "--duration", 0.02)
    assert "not the firmware's true time" in gate(status=1) and "--until" in gate(status=1)
    run_both(periodic(), periodic("-DJOB=40000"), *qemu, *UNTIL)
    gate(status=3)


@pytest.mark.parametrize("old, new, words", [
    (UNTIL, ["--exact", "--until", "job:10"], "at --until job:11, and the new one at --until"),
    (UNTIL, DURATION, "the new one when the duration was reached"),
    (DURATION, ["--exact", "--duration", 0.09], "covers 100 ms and the new one 90")])
def test_runs_that_end_differently_are_refused(old, new, words):
    run(periodic(), *old, output="old")
    run(periodic(), *new, output="new")
    assert words in gate(status=1)
    fwprof("diff", "old", "new")


@pytest.mark.parametrize("mood, options, status, ending", [
    ("FAIL", [], 1, "failed-exit"), ("LOCK_UP", [], 1, "fault"),
    ("HANG", ["--duration", 0.05], 0, "fault"), ("SLEEP", ["--timeout", 1], 1, "timeout")])
def test_a_run_that_failed_is_refused(mood, options, status, ending):
    run(build_firmware("exact/moods.c", flags=["-DPLAIN"]), "--exact", output="old")
    run(build_firmware("exact/moods.c", flags=[f"-D{mood}"]), "--exact", *options, output="new",
        status=status)
    assert (report("old")["ending"], report("new")["ending"]) == ("exited", ending)
    assert "the new capture is not of a whole run" in gate(status=1)
    assert "the old capture is not of a whole run" in gate(files=["new", "old"], status=1)


def test_a_crash_that_resets_the_board_is_no_exit():
    run_both(*(build_firmware("exact/moods.c", flags=[f"-D{mood}"])
               for mood in ("PLAIN", "RESET_ON_FAULT")), "--exact")
    assert "only the new run entered its HardFault handler" in gate(status=1)
    assert "only the old run" in gate(files=["new", "old"], status=1)


def test_a_stream_that_breaks_off_is_no_match_for_a_whole_one():
    elf = FIXTURES / "stream-v1.elf"
    frames = encode([[symbol_address(elf, "major")]] * 2000, symbol_address(elf, "fwprof_encode"))
    whole = join(frames)
    for name, data in [("old", whole), ("new", join(frames[:len(frames) // 2])),
                       ("mended", whole.replace(b"\n", b"\r\n"))]:
        Path("stream").write_bytes(data)
        fwprof("import", elf, "stream", "-o", name)
    assert (report("old")["ending"], report("new")["ending"]) == ("finished", "cut-off")
    assert "the new one when its stream broke off" in gate(status=1)
    assert "translated-stream" in warnings(report("mended"))
    gate(files=["old", "mended"], status=0)


@pytest.mark.parametrize("flags, status", [(0, 1), (ASLEEP, 0)])
def test_one_task_of_a_fixed_time_is_judged_only_if_the_core_was_ever_idle(flags, status):
    by_duration = Capture(ending=3).sample("work", 5000, task="radio")
    by_duration.sample("rest", 5000, task="other", flags=flags).save("old")
    verdict = gate("--task", "radio", files=["old", "old"], status=status)
    assert ("never idle" in verdict) == bool(status)


def test_a_growth_that_shows_without_idle_time_is_a_regression():
    Capture(ending=3).sample("work", 3000).sample("rest", 7000).save("old")
    Capture(ending=3).sample("work", 6000).sample("rest", 4000).save("new")
    gate("--function", "work", status=3)
    assert "never idle" in gate("--function", "rest", status=1)


def program(**metadata):
    return Capture(**metadata).sample(["main", "work"], 10**6).sample("idle", 100, flags=ASLEEP)


@pytest.mark.parametrize("new, words", [
    (flat({"main": 10**6}), "work is gone from the new capture"),
    (program(dropped_samples=10**5), "lost 100,000 samples"),
    (program(gaps=1), "gaps of unknown size"),
    (program().warn("firmware-mismatch", "another firmware ran"), "another firmware ran"),
    (program().warn("partial-tables", "the dump is cut off"), "the dump is cut off"),
    (program().warn("full-bins", "a bin is at its limit"), "a bin is at its limit"),
    (Capture().sample(["main", "work"], 10**5).sample(["copy"], 9 * 10**5, cut=True),
     "cut short")])
def test_a_capture_that_could_hide_a_growth_is_refused(new, words):
    files = program().save("old"), new.save("new")
    assert words in gate("--function", "work", files=files, status=1)
