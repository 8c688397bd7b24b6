"""`timeline`, --from and --to, on made-up captures."""

import json
from collections import Counter
from pathlib import Path

import pytest

from support.capture_file import ASLEEP, TIMED_SAMPLES, Capture
from support.fwprof import FIXTURES, column, fwprof, report, warnings
from support.schedule import TICK, simulate


def timeline(*arguments):
    return json.loads(fwprof("timeline", "--json", *arguments).stdout)


def phases(count=1000):
    """A second at 1 kHz: `boot`, then `radio` and sleep in turn."""
    capture = Capture(seconds=count / 1000)
    for i in range(count):
        name = "boot" if i < 300 else 'ra"dio'
        capture.sample(name, 1, flags=ASLEEP * (i >= 300 and i % 4 == 0), at=i / 1000)
    return capture


@pytest.mark.parametrize("with_samples", [True, False])
def test_shares_by_task_are_the_scheduler_s_own(with_samples):
    capture, _, ran = simulate(4, ticks=5000)
    if not with_samples:
        del capture.tracks[TIMED_SAMPLES, 0]
        capture.entries[7].clear()
    capture.save()
    result = timeline("--step", "5ms", "--from", "10ms")
    assert (result["step"], result["from_events"]) == (0.005, not with_samples)
    assert len(result["slices"]) == 8
    for part in result["slices"]:
        first = round(part["start"] / TICK)
        truth = {name: count / 500 for name, count in Counter(ran[first:first + 500]).items()}
        assert part["shares"] == pytest.approx(truth, abs=1e-6)


def test_a_capture_with_no_tasks_is_drawn_by_function():
    phases().event(0.5, "mark", "missed").save()
    assert [part["shares"] for part in timeline("--step", "0.1")["slices"]] == (
        3 * [{"boot": 1}] + 7 * [{'ra"dio': 0.75, "[sleep]": 0.25}])
    text = fwprof("timeline", "--step", "0.1", env={"LC_ALL": "C"}).stdout
    assert text.splitlines()[-5:] == [
        'ra"dio                52.5% |   *******|',
        "boot                  30.0% |@@@       |",
        "[sleep]               17.5% |   :::::::|",
        "missed                 mark |     ^    |",
        "                             0 s"]


@pytest.mark.parametrize("count, slices", [(1000, 20), (1001, 20), (1010, 21)])
def test_a_stray_sample_at_the_end_is_no_slice_of_its_own(count, slices):
    phases(count).save()
    assert len(timeline("--step", "50ms")["slices"]) == slices


def test_marks_past_the_sixth_name_share_a_lane():
    capture = phases()
    for number in range(8):
        capture.event(number / 10, "mark", f"m{number}")
    capture.save()
    assert "[others]               mark |      ^^  |" in fwprof("timeline", "--step", "0.1").stdout


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_drawing_fits_the_terminal(width):
    phases().save()
    for step in [], ["--step", "1ms"]:
        text = fwprof("timeline", *step, env={"COLUMNS": str(width), "LC_ALL": "C.UTF-8"}).stdout
        assert max(map(len, text.splitlines())) <= width and "█" in text


def test_a_range_of_a_few_cycles_shows_its_nanoseconds():
    Capture().event(0, "switch", "one").event(1, "switch", "other").save()
    text = fwprof("timeline", "--from", 0.5, "--to", 0.5000001, "--step", "2ns").stdout
    assert "from 0.500000000 s to 0.500000100 s" in text and " 0.500000040 s" in text


def test_a_gap_is_no_task_s_time():
    Capture().event(0, "switch", "a").event(1, "gap").event(3, "switch", "b").event(
        4, "switch", "a").save()
    assert [part["shares"] for part in timeline("--step", "2")["slices"]] == [
        {"a": 0.5, "[gap]": 0.5}, {"[gap]": 0.5, "b": 0.5}]


def test_from_and_to_cut_a_report_and_an_export():
    phases().save()
    result = report("--from", "250ms", "--to", "0.4")
    assert column(result) == {"boot": 50, 'ra"dio': 75, "[sleep]": 25}
    assert result["seconds"] == pytest.approx(0.15)
    assert "Only from 0.25 s to 1 s" in fwprof("report", "--from", ".25").stdout
    assert fwprof("export", "--format", "folded", "-o", "-", "--to", "7ms").stdout == "boot 7\n"
    assert report("profile.fwprof", "profile.fwprof", "--to", "7ms")["total"] == 14


def test_the_index_finds_any_range_of_a_long_file():
    Path("profile.fwprof").write_bytes(phases(9000).data(entries_per_record=2))
    for start in 0, 1, 2047, 4096, 8990:
        assert report("--from", f"{start}ms", "--to", f"{start + 10}ms")["total"] == 10


def test_samples_with_no_time_are_said_to_be_left_out():
    phases().sample("summed", 40).save()
    assert "40 of" in warnings(report("--from", "0.1"))["untimed-samples"]


@pytest.mark.parametrize("words, status, cause", [
    (["report", "--from", "2"], 1, "ends at 1 s"),
    (["report", "--from", "2ms", "--to", "1ms"], 2, "later than --from"),
    (["report", "--from", "1.2ms", "--to", "1.4ms"], 1, "no samples from 0.0012 s"),
    (["report", "--from", "soon"], 2, "such as 1.5, 10ms"),
    (["timeline", "--step", "0"], 2, "above 0"),
    (["timeline", "--step", "1ns"], 2, "longer --step"),
    (["timeline", FIXTURES / "capture-v1-stacks.fwprof"], 1, "has no times"),
    (["report", "--to", "1", FIXTURES / "capture-v1-timed.fwprof"], 1, "summed them"),
])
def test_a_bad_request_names_its_cause(words, status, cause):
    phases().save()
    assert cause in fwprof(*words, status=status).stderr
