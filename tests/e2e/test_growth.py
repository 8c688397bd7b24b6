"""Memory must follow the size of a capture, and not the number of files or the depth of stacks."""

import gzip
import os
import subprocess
from pathlib import Path

import pytest

from support.capture_file import Capture, flat
from support.consumers import callgrind_costs
from support.fwprof import FWPROF, column, report
from support.large_profile import many_stacks

DEPTH = 4000


def peak_megabytes(*arguments):
    """By a small parent of its own, since a child's peak counts its parent's."""
    environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0:exitcode=99"}
    subprocess.run(["time", "-f", "%M", "-o", "peak", FWPROF, *arguments], env=environment,
                   check=True, stdout=subprocess.DEVNULL)
    return int(Path("peak").read_text()) / 1024


def recursion(depth):
    capture = Capture()
    stack = [capture.address("main")]
    for _ in range(depth):
        stack.append(capture.address("descend"))
        capture.sample(stack, 1)
    return capture.sample([*stack, "bottom"], 7)


def test_a_merge_holds_one_capture_at_a_time():
    path = many_stacks(5000).save()
    assert peak_megabytes("report", *[path] * 20) < 1.25 * peak_megabytes("report", *[path] * 3)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_merge_rounds_once_in_any_order(order):
    names = [f"f{number}" for number in range(50)]
    paths = [flat(dict.fromkeys(names, 1), rate=rate).save(f"{rate}.fwprof")
             for rate in (600, 750, 1000)]
    assert column(report(*(paths[at] for at in order))) == dict.fromkeys(names, 4)


def test_deep_recursion_is_exported_in_the_memory_of_a_report():
    recursion(DEPTH).save()
    reporting = peak_megabytes("report")
    for form in "callgrind", "pprof":
        assert peak_megabytes("export", "--format", form, "-o", form) < reporting + 4
    assert len(gzip.decompress(Path("pprof").read_bytes())) > DEPTH * DEPTH / 2
    assert callgrind_costs("callgrind", inclusive=True)["descend"] == DEPTH + 7
