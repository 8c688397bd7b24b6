"""Capture files as each released format version wrote them. These must read for ever."""

from support.emulation import stacks
from support.fwprof import FIXTURES, column, fwprof, report, warnings


def test_version_1_with_stacks_and_tasks():
    path = FIXTURES / "capture-v1-stacks.fwprof"
    result = report(path, "--by", "task")
    assert column(result) == {"radio": 58, "motor": 30, "logger": 8}
    assert (result["unit"], result["method"], round(result["rate"])) == ("samples", "stream", 1000)
    assert stacks(path) == {
        ("radio_task", "work"): 58, ("motor_task", "work"): 30, ("logger_task", "work"): 8}


def test_version_1_with_timed_calls():
    result = report(FIXTURES / "capture-v1-timed.fwprof")
    assert (result["unit"], result["total"], result["rate"]) == ("ticks", 9602662, 25_000_000)
    assert list(warnings(result)) == ["overhead-subtracted"]
    assert result["rows"][0].items() >= {
        "name": "checksum", "file": "/firmware/gate.c", "line": 10, "self": 7201209,
        "total": 7201209, "calls": 500, "longest": 14403}.items()


def test_version_1_with_times():
    path = FIXTURES / "capture-v1-times.fwprof"
    assert column(report(path, "--from", "10ms", "--to", "20ms"), "total")["job"] == 20005
    assert "job (function) took 640 us" in fwprof("latency", path, "--worst", "job").stdout
