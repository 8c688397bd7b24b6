"""What counting and timing calls cost on the target, and how true the times are."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from bench_ports import CALLS, MEMORY, ROUNDS as PORT_ROUNDS
from measure import print_section
from support.calls import timed_beside_exact
from support.emulation import exact, run
from support.fwprof import ROOT, build_firmware, column, report, warnings
from support.statistics import error_points
from support.workloads import DUKTAPE, duktape, library

HOOKS = ("__gnu_mcount_nc", "__cyg_profile_func_enter")
NOT_INLINED = ["-fno-inline"]
TABLE_BYTES = 32768
ROUNDS = 10
SET_UP_OR_FLUSH = re.compile(r"fwprof_(tables_open|snapshot|encode)|memset$")


def instructions(elf: Path) -> int:
    """All but those that set up and send the tables. Start-up clears the block with memset."""
    weights = column(exact(elf, "--flat"))
    return sum(weight for name, weight in weights.items() if not SET_UP_OR_FLUSH.match(name))


def cost(elf: Path, plain: int) -> float:
    added = instructions(elf) - plain
    rows = report("--by", "address", "exact.fwprof")["rows"]
    entry = min((row for row in rows if row.get("function") in HOOKS),
                key=lambda row: int(row["name"], 16))
    return float(added / entry["self"])


def counting(profile: str, flags: list[str]) -> Path:
    """Duktape with no timer running, so that only the hooks add to it."""
    options = ["--rate", 1, "--timer", "timer"]
    memory = TABLE_BYTES + 2048 if profile == "calls" else 8 * TABLE_BYTES
    options += ["--memory", memory]
    return Path(duktape(ROUNDS, profile=profile, options=options, flags=flags))


def with_classic_mcount() -> Path:
    example = ROOT / "examples" / "duktape"
    return Path(build_firmware(
        example / "main.c", ROOT / "bench" / "classic_mcount.c",
        library(DUKTAPE / "duktape.c", "mps2-an385", "calls", ()),
        flags=[f"-I{DUKTAPE}", f"-I{example}", f"-DROUNDS={ROUNDS}"]))


def costs() -> list[list[Any]]:
    plain = instructions(duktape(ROUNDS))
    graph = counting("calls", [])
    run(graph)
    result = report("--calls")
    classic = with_classic_mcount()
    return [
        ["`-pg`, in 32 KB", f"{cost(graph, plain):.1f}", "at most 28",
         f"{cost(classic, plain):.1f} (the BSD design, in this run)"],
        ["Counting hooks, in 256 KB",
         f"{cost(counting('counted', ['-finstrument-functions']), plain):.1f}",
         "at most 32", "39 (a model with no key comparison, measured apart)"],
        ["Timed hooks, in 512 KB",
         f"{cost(duktape(ROUNDS, profile='timed'), plain):.1f}", "at most 100",
         "over 300 (models of Zephyr's, measured apart)"],
        [f"`-pg` calls dropped from a table of {TABLE_BYTES:,} bytes",
         result["losses"]["dropped_calls"], 0, "the BSD design takes 398 kB, with its histogram"],
    ]


def accuracy() -> list[list[Any]]:
    run(duktape(profile="timed", flags=NOT_INLINED), output="timed.fwprof")
    run(duktape(flags=NOT_INLINED), "--exact", output="exact.fwprof")
    unfolded, folded = timed_beside_exact("timed.fwprof", "exact.fwprof")
    notes = warnings(report("timed.fwprof"))
    overhead = re.search(r"at (.*?) a call", notes["overhead-subtracted"])
    assert overhead
    return [["Short functions folded into their callers", f"{error_points(*folded):.1f}",
             "at most 6"],
            ["Unfolded", f"{error_points(*unfolded):.1f}", "none"],
            ["Overhead subtracted from each call", overhead[1], "none"]]


def riscv_row(title: str, profile: str, target: int, *options: object) -> list[Any]:
    def weights(name: str, rounds: int, *more: object) -> Counter[str]:
        elf = build_firmware("conformance/workload.c", board="virt-rv32", profile=name,
                             options=more, flags=[f"-DROUNDS={rounds}"])
        return Counter(column(exact(elf, "--flat", board="virt-rv32")))

    def added(rounds: int) -> tuple[int, int]:
        """In the program's own functions, and elsewhere."""
        plain = weights("none", rounds)
        profiled = weights(profile, rounds, "--memory", MEMORY, *options)
        own = sum(profiled[name] - plain[name] for name in plain if not name.startswith("mem"))
        return own, profiled.total() - plain.total() - own

    short, long = added(PORT_ROUNDS), added(2 * PORT_ROUNDS)
    compiler, hooks = ((more - less) / CALLS for less, more in zip(short, long))
    return [title, f"{hooks:.1f}", f"{compiler:.1f}", f"{hooks + compiler:.1f}",
            f"{sum(short) / CALLS:.1f}", f"at most {target}"]


def main() -> None:
    print_section(
        "Counting and timing calls",
        """Duktape at -O2 on Cortex-M3, counted by `run --exact`: the instructions beyond those of
        the uninstrumented build, for each call of the entry hook. That takes in the call site, the
        exit hook, each pair's first call, and whatever else the flag costs the compiler; it leaves
        out emptying the tables and sending them.""",
        ["Instructions added per call", "fwprof", "Target", "Peer"], costs())
    print_section(
        "Calls on RV32",
        f"""The conformance workload at -O2, counted by `run --exact`: instructions added for each
        call, as the difference between two lengths of run. The compiler's part is the calls of the
        hooks, and the registers that it saves for them. "With start-up" spreads starting the
        profiler and sending its tables over {CALLS:,} calls, as the table of ports does. There is
        no peer.""",
        ["Call", "In the hooks", "The compiler's", "All in", "With start-up", "Target"],
        [riscv_row("`-pg`", "calls", 30, "--rate", 100),
         riscv_row("Counted", "counted", 42, "--rate", 100), riscv_row("Timed", "timed", 150)])
    print_section(
        "Accuracy of timed calls",
        """Self times of Duktape at -O2 -fno-inline against the exact profile of its uninstrumented
        build, as the total variation distance by function, in points. Library code is charged to
        its callers. A short function takes under 50 instructions a call.""",
        ["Error", "fwprof", "Target"], accuracy())


if __name__ == "__main__":
    main()
