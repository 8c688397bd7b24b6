"""One suite for every CPU. The table in docs/reference/cpus.md says what must pass where."""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from support import emulation
from support.boards import (BOARDS, SIMULATED, TESTED_BOARDS, TWO_CORE_BOARDS, board_settings,
                            gdb_stub, host_output, run_alone)
from support.consumers import gprof
from support.fwprof import (ROOT, build_firmware, column, fwprof, report, shares, wait_until,
                            warnings)
from support.statistics import assert_within_ideal, error_points, share_margin

WORKLOAD = "conformance/workload.c"
ROUNDS = 1000
SECONDS_PER_INSTRUCTION = 32e-9
SIMULATOR_HZ = 50e6

CALLS_PER_ROUND = {
    ("main", "one_round"): 1,
    ("one_round", "heavy_caller"): 1,
    ("one_round", "light_caller"): 1,
    ("one_round", "recurse"): 1,
    ("one_round", "on_grown_stack"): 1,
    ("one_round", "many_arguments"): 1,
    ("one_round", "variadic"): 1,
    ("one_round", "floating"): 1,
    ("recurse", "recurse"): 4,
    ("heavy_caller", "shared_leaf"): 1,
    ("light_caller", "shared_leaf"): 1,
    ("on_grown_stack", "shared_leaf"): 1,
}
FUNCTIONS = {name for pair in CALLS_PER_ROUND for name in pair}


@dataclass(frozen=True)
class Target:
    board: str
    flags: tuple

    def __str__(self):
        return self.board + "".join(self.flags)

    @property
    def port(self):
        return board_settings(self.board)["port"]

    def build(self, profile, *options, rounds=ROUNDS, flags=(), source=WORKLOAD):
        return build_firmware(source, board=self.board, profile=profile, options=options,
                              flags=[*self.flags, f"-DROUNDS={rounds}", *flags])

    def run(self, elf, *options):
        """Leaves profile.fwprof, and gives what the program printed."""
        if self.board != SIMULATED:
            return fwprof("run", elf, "--machine", self.board, *options).stdout
        status, output = run_alone(self.board, elf)
        assert status == 0
        Path("console.bin").write_bytes(output)
        fwprof("import", elf, "console.bin")
        return output.decode(errors="replace")

    def profile(self, profile, *options, rounds=ROUNDS, flags=()):
        """The same for the workload, which must still get its result right."""
        elf = self.build(profile, *options, rounds=rounds, flags=flags)
        output = self.run(elf, *["--exact"] * (profile == "none"))
        assert host_output(WORKLOAD, f"-DROUNDS={rounds}") in output
        return elf

    @cache
    def exact_seconds(self):
        """The time that each of the workload's functions takes in a round, with no profiler."""
        rounds = 8
        if self.board == SIMULATED:
            counts, unit = simulated_cycles(self.build("none", rounds=rounds)), 1 / SIMULATOR_HZ
        else:
            self.profile("none", rounds=rounds)
            counts, unit = column(report()), SECONDS_PER_INSTRUCTION
        return {name: count * unit / rounds for name, count in in_workload(counts).items()}


def read_table():
    lines = (ROOT / "docs" / "reference" / "cpus.md").read_text().split("\n\n")[2].splitlines()
    heads, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)
    return {Target(row[1], tuple(row[2].split())): dict(zip(heads[3:], row[3:])) for row in rows}


TABLE = read_table()
TESTED_COLUMNS = set()


def wherever_the_table_promises(feature, but=()):
    TESTED_COLUMNS.add(feature)
    return pytest.mark.parametrize(
        "target", [target for target, cells in TABLE.items() if cells[feature] == "yes"
                   and target.board in TESTED_BOARDS and target.port not in but], ids=str)


def simulated_cycles(elf):
    """The simulator's own count of cycles by function, from its histogram of the PC."""
    symbols = subprocess.check_output(["bfin-elf-nm", "-S", elf], text=True)
    spans = {name: (int(start, 16), int(size, 16))
             for start, size, name in re.findall(r"(\w+) (\w+) [tT] _(\w+)", symbols)}
    low = min(start for start, _ in spans.values())
    _, output = run_alone(SIMULATED, elf, "--verbose", "--profile-pc", "--profile-pc-frequency=1",
                          "--profile-pc-granularity=2", f"--profile-pc-range={low},{low + 65536}")
    cycles = {int(address, 16): int(count.replace(",", ""))
              for address, count in re.findall(r"^ +(0x\w+): +([\d,]+) ", output.decode(), re.M)}
    return {name: sum(count for address, count in cycles.items() if 0 <= address - start < size)
            for name, (start, size) in spans.items()}


def in_workload(weights):
    return {name: weight for name, weight in weights.items() if name in FUNCTIONS}


def workload_calls():
    result = report("--calls")
    names = {index: row["name"] for index, row in enumerate(result["rows"])}
    calls = Counter()
    for edge in result["edges"]:
        pair = names.get(edge["caller"]), names[edge["callee"]]
        if pair[1] in FUNCTIONS - {"main"}:
            calls[pair] += edge["calls"] or 0
    return dict(+calls)


def expected_calls(rounds):
    return {pair: count * rounds for pair, count in CALLS_PER_ROUND.items()}


def workload_stacks():
    """The stacks that end in the workload. Each must be a true chain of calls from main."""
    stacks = Counter()
    for frames, weight in emulation.stacks("profile.fwprof").items():
        if frames[-1] in FUNCTIONS:
            assert "main" in frames, frames
            frames = frames[frames.index("main"):]
            assert set(zip(frames, frames[1:])) <= set(CALLS_PER_ROUND), frames
            stacks[frames] += weight
    return stacks


def assert_leaf_is_split_nine_to_one(stacks, sampled=True):
    heavy, light = (stacks["main", "one_round", caller, "shared_leaf"]
                    for caller in ["heavy_caller", "light_caller"])
    margin = share_margin(0.9, heavy + light) if sampled else 0.005
    assert heavy / (heavy + light) == pytest.approx(0.9, abs=margin)


def assert_nothing_lost(result):
    assert not any(result["losses"].values()), result["warnings"]


def assert_sampled_truly(exact):
    result = report()
    sampled = in_workload(column(result))
    assert_nothing_lost(result)
    assert sum(sampled.values()) > 0.85 * result["total"] > 2000
    assert shares(result).get("[masked]", 0) < 0.003  # mcount masks, to insert a pair.
    assert_within_ideal(sampled, exact)
    # The handler's own time is part of each period.
    assert 0.98 < sum(sampled.values()) / result["rate"] / (sum(exact.values()) * ROUNDS) < 1.08


@wherever_the_table_promises("Samples")
def test_timer_shares_match_the_exact_counts(target):
    exact = target.exact_seconds()
    target.profile("sample")
    assert_sampled_truly(exact)


@wherever_the_table_promises("Masked")
def test_masked_time_is_told_apart(target):
    includes = [f"-I{ROOT}/runtime", f"-I{ROOT}/runtime/port/{target.port}"]
    target.run(target.build("sample", source="conformance/masked.c", flags=includes))
    result = report()
    assert shares(result)["[masked]"] == pytest.approx(0.3, abs=share_margin(0.3, result["total"]))
    assert "late-samples" in warnings(result)
    culprit = result["masked"][0]
    # Thumb code on an ARM926 has to call Arm code for it.
    assert culprit["function"] in ("main", "fwprof_arm_set_control")
    assert culprit["cause"] == "masking"
    assert culprit["total"] > 0.98 * column(result)["[masked]"]


@wherever_the_table_promises("Calls")
def test_every_call_is_counted(target):
    target.profile("calls")
    assert workload_calls() == expected_calls(ROUNDS)
    assert_nothing_lost(report())


@wherever_the_table_promises("Calls", but=["cortex-m"])
def test_the_portable_code_agrees_with_the_fast_paths(target):
    exact = target.exact_seconds()
    target.profile("calls", flags=["-DFWPROF_PORTABLE"])
    assert workload_calls() == expected_calls(ROUNDS)
    assert_sampled_truly(exact)


@wherever_the_table_promises("Timed")
def test_timed_calls_follow_the_exact_counts(target):
    exact = target.exact_seconds()
    target.profile("timed", rounds=100)
    result = report()
    # The time of printf, which has no hooks, is main's.
    timed = in_workload(column(result)) | {"main": 0}
    assert result["unit"] == "ticks"
    assert workload_calls() == expected_calls(100)
    assert error_points(timed, exact) < 4
    # The overhead is measured on one function, and fits others only roughly: ColdFire reads +5%.
    assert sum(timed.values()) / result["rate"] / 100 == pytest.approx(sum(exact.values()), 0.08)


@wherever_the_table_promises("Stacks")
def test_timer_stacks_reach_main(target):
    target.profile("stacks", "--rate", 4000)
    stacks = workload_stacks()
    assert stacks.total() > 0.97 * report()["total"] > 800
    assert stacks["main", "one_round", "on_grown_stack", "shared_leaf"]
    assert stacks["main", "one_round", *["recurse"] * 5]
    assert_leaf_is_split_nine_to_one(stacks)


@wherever_the_table_promises("gmon")
def test_gprof_reads_the_same_counts(target):
    # At 100 Hz, gprof's hundredths of a second are whole samples.
    elf = target.profile("calls", "--rate", 100, rounds=4 * ROUNDS)
    fwprof("export", "--format", "gmon", "-o", "gmon.out")
    result = report()
    prefix = board_settings(target.board)["symbol_prefix"]
    seconds, calls = ({name.removeprefix(prefix): value for name, value in figures.items()}
                      for figures in gprof(elf, "gmon.out"))
    samples = {name: round(value * result["rate"]) for name, value in in_workload(seconds).items()}
    assert samples == +Counter(in_workload(column(result)))
    assert sum(samples.values()) > 80
    # gprof's flat profile leaves a function's calls of itself out.
    assert {name: calls[name] for name in FUNCTIONS - {"main"}} == {
        name: 4 * ROUNDS * (3 if name == "shared_leaf" else 1) for name in FUNCTIONS - {"main"}}


@wherever_the_table_promises("Exact")
def test_exact_calls_and_stacks(target):
    target.profile("none", rounds=8)
    assert workload_calls() == expected_calls(8)
    assert_leaf_is_split_nine_to_one(workload_stacks(), sampled=False)


@wherever_the_table_promises("Fetch")
def test_fetch_and_clear(target):
    elf = target.build("calls", "--keep", rounds=100)
    with gdb_stub(target.board, elf) as stub:
        wait_until(lambda: fwprof("fetch", elf, "--gdb", stub, status=None).returncode == 0
                   and workload_calls() == expected_calls(100), "the tables of a finished run", 30)
        assert column(report())["shared_leaf"] > 100
        fwprof("clear", elf, "--gdb", stub)
        assert "since the last clear" in fwprof("fetch", elf, "--gdb", stub, status=1).stderr


@wherever_the_table_promises("Halt")
def test_halted_stacks_reach_main(target):
    elf = target.build("none", rounds="UINT32_MAX", flags=["-DANNOUNCE"])
    console = Path("console.txt")
    with gdb_stub(target.board, elf) as stub:
        wait_until(lambda: console.exists() and b"running" in console.read_bytes(), "main")
        fwprof("record", elf, "--gdb", stub, "--stacks", "--samples", 200, "--max-stopped", 100)
    stacks = workload_stacks()
    assert report()["total"] == 200
    assert stacks.total() > 150
    assert stacks["main", "one_round", "heavy_caller", "shared_leaf"]


@wherever_the_table_promises("Annotate")
def test_annotate_spreads_the_samples_over_the_loop(target):
    target.profile("sample")
    text = fwprof("annotate", "shared_leaf").stdout
    instructions = text.partition("Instruction")[2]
    hot = re.findall(r"^ *([\d.]+)% +>? *[0-9a-f]{2,16}  \S", instructions, re.MULTILINE)
    assert "* 2654435761u + step;" in text
    assert len(hot) >= 5 and sum(map(float, hot)) == pytest.approx(100, abs=1)


def test_the_table_is_whole():
    assert {target.board for target in TABLE} == set(BOARDS) - set(TWO_CORE_BOARDS)
    for target, cells in TABLE.items():
        assert set(cells) == TESTED_COLUMNS
        lacking = {feature for feature, cell in cells.items() if cell != "yes"}
        assert lacking == ({"Exact", "Fetch", "Halt"} if target.board == SIMULATED else set())
