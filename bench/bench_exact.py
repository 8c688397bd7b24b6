"""What counting every instruction costs, and how close sampling comes to those counts."""

import tempfile

from measure import cost_of, print_section
from support import workloads
from support.boards import qemu_command
from support.emulation import exact, run
from support.fwprof import FWPROF, column, report
from support.statistics import error_points, ideal_error

BOARD = "mps2-an385"
RATE = 31250


def speed(capture: str) -> None:
    def row(name: str, rounds: int, command: list[str]) -> list[str]:
        cost = cost_of(command, repeats=1)
        millions = exact(workloads.duktape(rounds), "--flat", output=capture)["total"] / 1e6
        return [name, f"{millions:.0f}", f"{millions / cost.cpu_seconds:.1f}",
                f"{cost.peak_megabytes:.0f}"]

    elf = workloads.duktape(27)
    ours = [FWPROF, "run", elf, "--machine", BOARD, "-o", capture, "--exact"]
    log = ["-singlestep", "-d", "exec,nochain", "-D", "/dev/null"]
    print_section(
        "Exact counts",
        """Duktape on mps2-an385. The time is the CPU time of QEMU and fwprof together, to the
        finished capture file. The single-step log, the other way to these counts, is thrown away
        unread. There is no target.""",
        ["Run", "Million instructions", "Million a second", "Peak MB"],
        [row("QEMU alone", 27, qemu_command(BOARD, elf)),
         row("`run --exact --flat`", 27, [*ours, "--flat"]),
         row("`run --exact`", 27, ours),
         row("QEMU's single-step log", 1, [*qemu_command(BOARD, workloads.duktape(1)), *log])])


def accuracy(capture: str) -> None:
    rows = []
    for name, workload, rounds in [("Duktape", workloads.duktape, 27),
                                   ("stb image codecs", workloads.images, 28)]:
        truth = column(exact(workload(rounds), "--flat", output=capture))
        errors = []
        for seed in [1, 2, 3]:
            run(workload(rounds, profile="sample", options=["--rate", RATE, "--seed", seed]),
                output=capture)
            result = report(capture)
            errors.append(f"{error_points(column(result), truth):.2f}")
        samples = result["total"]
        rows.append([name, f"{samples:,}", ", ".join(errors),
                     *(f"{ideal_error(truth, samples, rank):.2f}" for rank in [50, 99.9])])
    print_section(
        "Accuracy of timer sampling",
        """The error is the total variation distance by function, in points, from the exact
        instruction counts of the same program built without the profiler. Ideal draws are random
        samples of the same size from those counts.""",
        ["Program", "Samples", "Error for three dither seeds", "Ideal draws, median",
         "Target: ideal draws, 99.9th percentile"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        speed(f"{folder}/capture")
        accuracy(f"{folder}/capture")
