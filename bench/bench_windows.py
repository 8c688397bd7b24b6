"""The time to import a long stream with fwprof.exe under Wine, beside Linux's fwprof."""

import contextlib
import tempfile

from bench_stream import RUN_SAMPLES, one_run
from measure import cost_of, print_section
from support.fwprof import FWPROF, report
from support.workloads import duktape
from windows.wine import WINDOWS_BUILD, running_wine

SAMPLES = 100_000_000


def seconds_of(*program: object) -> float:
    cost = cost_of([*program, "import", duktape(profile="sample"), "long.bin"])
    assert report()["total"] == SAMPLES
    return cost.wall_seconds


def main() -> None:
    run = one_run(duktape(profile="sample"))
    with open("long.bin", "wb") as file:
        for _ in range(SAMPLES // RUN_SAMPLES):
            file.write(run)
    linux = seconds_of(FWPROF)
    with running_wine():
        wine = seconds_of("wine", WINDOWS_BUILD / "fwprof.exe")
    print_section(
        "Importing on Windows", f"""Wall time to import {SAMPLES:,} samples of the long stream. The
        time under Wine includes loading the program, but not starting Wine's services.""",
        ["`fwprof.exe` under Wine", "Peer: `fwprof` on Linux", "Speed", "Target"],
        [[f"{wine:.2f} s", f"{linux:.2f} s", f"{linux / wine:.2f} times", "0.5 times"]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
