"""Samples of a stream with no events know their time, from the periods that have passed."""

import re
from pathlib import Path

import pytest

from support import stream
from support.emulation import run
from support.events import timed
from support.fwprof import FIXTURES, build_firmware, column, fwprof, report
from support.image import symbol_address


def functions_between(start, end):
    return set(column(report("--from", f"{start:.6f}", "--to", f"{end:.6f}")))


@pytest.mark.parametrize("profile, options", [
    ("sample", ["--rate", 1000]), ("sample", ["--rate", 200, "--timer", "timer", "--seed", 7]),
    ("sample", ["--rate", 3000, "--transport", "rtt"]), ("stacks", ["--rate", 300])])
def test_to_10_ms_or_two_periods_all_through_ten_seconds(profile, options):
    result = run(build_firmware("events/phases.c", profile=profile, options=options))
    began = [int(ticks) / 25e6 for ticks in re.findall(r"began (\d+)", result.stdout)]
    error = max(0.01, 2 / options[1])
    assert len(began) == 20 and began[-1] > 9.5
    for phase in range(3, 20, 4):
        at = began[phase]
        assert functions_between(at - 0.1, at - error) & {"major", "minor"} == {"major"}
        assert functions_between(at + error, at + 0.1) & {"major", "minor"} == {"minor"}


@pytest.mark.parametrize("version", [1, 2])
def test_older_streams_have_times_too_and_lost_frames_take_theirs(version):
    elf = FIXTURES / "stream-v1.elf"
    runtime = symbol_address(elf, "fwprof_encode")
    frames = stream.encode([[runtime & ~1]] * 6100, runtime, format=0x400 | version)
    Path("input.bin").write_bytes(stream.join(frames[:20] + frames[23:]))
    fwprof("import", elf, "input.bin")
    samples = timed().samples
    assert sum(weight for _, weight, _ in samples) == 6100 - 3 * 61
    assert samples[0][0] < 0.01 and samples[-1][0] == pytest.approx(6.1, abs=0.01)
    assert max(weight for _, weight, _ in samples) <= 10
