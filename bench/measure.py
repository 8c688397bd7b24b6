"""What the benchmarks share: timing a program, and printing a table."""

import os
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def cost_of(command: Sequence[object], repeats: int = 3, input_path: str = os.devnull) -> Cost:
    """The cheapest of several runs of a program, which must succeed. Its output is dropped."""
    costs = []
    for _ in range(repeats):
        with open(input_path, "rb") as source, tempfile.NamedTemporaryFile() as peak:
            start = time.monotonic()
            # A child's peak memory counts that of its parent, so GNU time stands between.
            process = subprocess.Popen(
                ["time", "--format=%M", "--output", peak.name, *map(str, command)], stdin=source,
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, process.args)
            costs.append(Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start,
                              int(peak.read()) / 1024))
    return min(costs, key=lambda cost: cost.cpu_seconds)


def print_section(title: str, method: str, heads: Sequence[str],
                  rows: Iterable[Sequence[object]]) -> None:
    print(f"## {title}\n")
    print(textwrap.fill(" ".join(method.split()), 100, break_on_hyphens=False), end="\n\n")
    for cells in [heads, ["---"] * len(heads), *rows]:
        print("|", " | ".join(str(cell) for cell in cells), "|")
    print(flush=True)
