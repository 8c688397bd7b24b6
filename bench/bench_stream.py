"""The time and memory to import and report long streams."""

import contextlib
import tempfile
from pathlib import Path

import numpy

from measure import cost_of, print_section
from support import stream
from support.fwprof import FWPROF, report
from support.image import symbol_address
from support.workloads import duktape

RUN_SAMPLES = 2_000_000
DISTINCT = 7500


def one_run(elf: Path) -> bytes:
    """A few addresses are hot, and many are seen now and then, as in a real program."""
    lot = numpy.random.default_rng(1)
    addresses = 2 * lot.choice(numpy.arange(0x200, 0x20000), DISTINCT, replace=False)
    odds = 1 / numpy.arange(1, DISTINCT + 1)
    samples = lot.choice(addresses, RUN_SAMPLES, p=odds / odds.sum())
    frames = stream.encode(samples.reshape(-1, 1).tolist(),
                           symbol_address(elf, "fwprof_encode"))
    return bytes(stream.join(frames))


def row(elf: Path, run: bytes, samples: int) -> list[str]:
    with open("long.bin", "wb") as file:
        for _ in range(samples // RUN_SAMPLES):
            file.write(run)
    importing = cost_of([FWPROF, "import", elf, "long.bin"], repeats=2)
    summing = cost_of([FWPROF, "import", elf, "long.bin", "--no-times", "-o", "sums.fwprof"], 2)
    reporting = cost_of([FWPROF, "report"], repeats=2)
    reading = cost_of(["cat", "long.bin"], repeats=2)
    assert report()["total"] == samples
    seconds = importing.cpu_seconds + reporting.cpu_seconds
    return [f"{samples:,}", f"{importing.cpu_seconds:.2f} s", f"{reporting.cpu_seconds:.2f} s",
            f"{samples / seconds / 1e6:.0f}",
            f"{samples / (summing.cpu_seconds + reporting.cpu_seconds) / 1e6:.0f}", "20",
            f"{max(importing.peak_megabytes, reporting.peak_megabytes):.0f} MB",
            f"{reading.cpu_seconds:.2f} s"]


def main() -> None:
    elf = duktape(profile="sample")
    run = one_run(elf)
    print_section(
        "Long streams", f"""CPU time to import a binary stream of {DISTINCT:,} distinct addresses in
        Duktape, in 256-byte frames, and to report it.""",
        ["Samples", "Import", "Report", "Millions a second", "With `--no-times`", "Target",
         "Memory", "Peer: `cat`"],
        [row(elf, run, samples) for samples in [10_000_000, 100_000_000]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
