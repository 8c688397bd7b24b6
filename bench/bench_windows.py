"""The time to import a long stream with fwprof.exe under Wine, beside Linux's fwprof."""

import contextlib
import tempfile

from bench_stream import RUN_SAMPLES, one_run
from measure import Cost, cost_of, print_section
from support.fwprof import FWPROF, report
from support.workloads import duktape
from windows.wine import WINDOWS_BUILD, running_wine

SAMPLES = 100_000_000


def cost_with(*program: object) -> Cost:
    cost = cost_of([*program, "import", duktape(profile="sample"), "long.bin"], repeats=2)
    assert report()["total"] == SAMPLES
    return cost


def main() -> None:
    run = one_run(duktape(profile="sample"))
    with open("long.bin", "wb") as file:
        for _ in range(SAMPLES // RUN_SAMPLES):
            file.write(run)
    linux = cost_with(FWPROF)
    with running_wine():
        wine = cost_with("wine", WINDOWS_BUILD / "fwprof.exe")
    times = [("CPU", wine.cpu_seconds, linux.cpu_seconds),
             ("Wall", wine.wall_seconds, linux.wall_seconds)]
    print_section(
        "Importing on Windows", f"""Time to import {SAMPLES:,} samples of the long stream. Under
        Wine it includes loading the program, but not starting Wine's services; the CPU time leaves
        out Wine's server.""",
        ["Time", "`fwprof.exe` under Wine", "Peer: `fwprof` on Linux", "Speed", "Target"],
        [[kind, f"{ours:.2f} s", f"{peer:.2f} s", f"{peer / ours:.2f} times", "0.5 times"]
         for kind, ours, peer in times])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
