"""`run --exact`: instruction counts, call counts and call stacks."""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import workloads
from support.emulation import exact, run, single_stepping, stacks
from support.fwprof import (FIRMWARE, build_firmware, by_address, cached, column, fwprof, report,
                            shares)
from support.statistics import share_margin

FAMILIES = ["mps2-an385", "microbit", "virt-rv32", "versatilepb", "ppce500", "malta", "mcf5208evb",
            "r2d"]
ROUNDS = 20
INTERRUPTED = {"profile": "sample", "options": ["--rate", 20000]}


def logged_addresses(path):
    """From `-d exec`. A block that QEMU logs and then does not begin is taken off again."""
    text = Path(path).read_text()
    counts = Counter(int(pc, 16) for pc in re.findall(r"^Trace .*?\[\w+/(\w+)/", text, re.M))
    undone = r"^(?:Stopped execution of TB chain before \S+ \[|cpu_io_recompile.* to )(\w+)"
    counts.subtract(int(pc, 16) for pc in re.findall(undone, text, re.M))
    return dict(+counts)


def under_main(capture):
    return {stack[stack.index("main"):]: weight for stack, weight in stacks(capture).items()
            if "main" in stack}


def entry_counts(elf, capture):
    """How often each function's first instruction ran."""
    listing = subprocess.check_output(["arm-none-eabi-readelf", "-sW", elf], text=True)
    entries = {int(address, 16) & ~1 for address in re.findall(r": (\w+) +\w+ FUNC", listing)}
    counts = Counter()
    for row in report("--by", "address", capture)["rows"]:
        if row["name"].startswith("0x") and int(row["name"], 16) in entries:
            counts[row["function"]] += row["self"]
    return dict(+counts)


@pytest.mark.parametrize("board", FAMILIES)
def test_counts_equal_the_single_step_log_at_every_address(board):
    elf = build_firmware("exact/flow.c", board=board, flags=["-DROUNDS=2"])
    exact(elf, board=board)
    run(elf, "--exact", "--flat", "--", *single_stepping(), board=board)
    counted, logged = by_address("exact.fwprof"), logged_addresses("steps.log")
    # Where a device powers the board off, QEMU may run an instruction or two more before it acts.
    listing = subprocess.check_output(["arm-none-eabi-readelf", "-sW", elf], text=True)
    start, size = re.search(r": (\w+) +(\d+) FUNC.* board_exit$", listing, re.M).groups()
    for address in range(int(start, 16), int(start, 16) + int(size)):
        counted.pop(address, None)
        logged.pop(address, None)
    assert counted == logged and len(counted) > 100


def test_counts_equal_the_log_with_interrupts_and_device_accesses():
    elf = build_firmware("exact/flow.c", flags=["-DROUNDS=2"], profile="sample",
                         options=["--timer", "timer", "--transport", "uart"])
    result = run(elf, "--exact", "--", *single_stepping())
    assert by_address("profile.fwprof") == logged_addresses("steps.log")
    assert result.stdout == ""
    assert column(exact(elf)) == column(report())


@pytest.mark.parametrize("board", FAMILIES)
def test_calls_and_stacks_hold_on_every_cpu_under_interrupts(board):
    result = exact(build_firmware("exact/flow.c", board=board, **INTERRUPTED), board=board)
    calls = {name: count / ROUNDS for name, count in column(result, "calls").items()}
    expected = {"work": 2, "heavy_caller": 1, "leaf": 4, "tail_caller": 1, "recurse": 31,
                "choose": 7, "thrower": 4, "after_catch": 1}
    assert {name: calls[name] for name in expected} == expected
    assert not any("[cut short]" in stack for stack in stacks("exact.fwprof"))

    found = under_main("exact.fwprof")
    ours = {*expected, "main", "light_caller", "indirect_tail_caller", "catcher"}
    plain = {stack for stack in found if ours.issuperset(stack)}
    assert len(plain) < len(found), "no interrupt came"
    # Thumb-1 makes no tail calls.
    callers_of_leaf = ["tail_caller", "indirect_tail_caller"] if board == "microbit" else []
    assert {";".join(stack[1:]) for stack in plain} == {
        "", "heavy_caller", "heavy_caller;work", "light_caller", "light_caller;work", "tail_caller",
        "indirect_tail_caller", "leaf", "choose", "choose;leaf", "catcher", "catcher;after_catch",
        *(f"{caller};leaf" for caller in callers_of_leaf),
        *("recurse" + ";recurse" * depth for depth in range(5)),
        *("catcher" + ";thrower" * depth for depth in range(1, 5))}
    heavy, light = found["main", "heavy_caller", "work"], found["main", "light_caller", "work"]
    assert heavy / (heavy + light) == pytest.approx(0.9, abs=0.01)


def test_stacks_hold_through_the_hand_written_floating_point_library():
    run(build_firmware("conformance/library.c"), "--exact", status=1)
    result = report()
    assert "__aeabi_ddiv" in column(result) and "[cut short]" not in column(result)


def test_interrupts_are_a_context_and_hang_below_the_code_they_interrupt():
    result = exact(build_firmware("exact/flow.c", **INTERRUPTED))
    handler = next(name for name in column(result) if "systick" in name.lower())
    assert ("main", "heavy_caller", "work", handler) in under_main("exact.fwprof")
    contexts = column(report("--by", "context", "exact.fwprof"))
    assert next(count for name, count in contexts.items() if "SysTick" in name) >= column(
        result)[handler]


@pytest.mark.parametrize("flags", [[], ["-DCOOPERATIVE"]])
def test_tasks_switched_at_one_instruction_keep_their_own_stacks(flags):
    exact(build_firmware("exact/tasks.c", flags=flags))
    found = stacks("exact.fwprof")
    assert not any("[cut short]" in stack for stack in found)
    small, medium, large = (found[f"{task}_task", "work", "spin"]
                            for task in ["small", "medium", "large"])
    # The loop's cost is linear in its count, so these hold to the instruction.
    assert (medium - small) * 3 == (large - medium) * 2
    assert large / small == pytest.approx(6, rel=0.01)


def assert_totals_agree(sampled, truth):
    measured, expected = shares(sampled, "total"), shares(truth, "total")
    assert sampled["total"] > 2000 and sum(share > 0.02 for share in expected.values()) >= 5
    strays = {name: (measured.get(name, 0), share) for name, share in expected.items()
              if abs(measured.get(name, 0) - share) > share_margin(share, sampled["total"], 4.5)}
    assert strays == {}


@pytest.mark.parametrize("workload, rounds, jump", [
    (workloads.duktape, 2, "longjmp"), (workloads.ledger, 8, "__cxa_throw")])
def test_real_programs_give_exact_calls_and_the_totals_that_sampling_gives(workload, rounds, jump):
    elf = workload(rounds)
    result = exact(elf)
    calls, totals = column(result, "calls"), column(result, "total")
    assert totals["Reset_Handler"] == result["total"] and totals["main"] > 0.99 * result["total"]
    # What a jump has left must not linger on the stack.
    assert calls[jump] > 0 and totals[jump] < 0.1 * result["total"]

    run(elf, "--exact", "--flat")
    entries = entry_counts(elf, "profile.fwprof")
    own = [name for name in entries if name.startswith(("duk", "ledger::"))]
    assert len(own) > 5 and [name for name in own if calls[name] != entries[name]] == []

    run(workload(rounds, profile="stacks", options=["--rate", 7500]))
    assert_totals_agree(report(), result)


def test_runs_repeat_and_flat_gives_the_same_counts():
    elf = workloads.ledger()
    first = exact(elf)
    flat = exact(elf, "--flat", output="flat.fwprof")
    assert by_address("flat.fwprof") == by_address("exact.fwprof")
    assert (first["unit"], first["method"]) == ("instructions", "exact")
    assert first["seconds"] == pytest.approx(first["total"] * 32e-9)
    assert all(row["calls"] is None for row in flat["rows"])


def newer_qemu():
    """A recent user-mode QEMU for AArch64, which is the kind that conda-forge has."""
    if "FWPROF_NEW_QEMU" in os.environ:
        return Path(os.environ["FWPROF_NEW_QEMU"])
    if not shutil.which("micromamba"):
        pytest.skip("set FWPROF_NEW_QEMU to a qemu-aarch64 from 9.0 on, or install micromamba")

    def install(prefix):
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge",
                        "qemu-execve-aarch64=10.2"], check=True, stdout=subprocess.DEVNULL)

    return cached("prefix", "qemu-10.2", install) / "bin" / "qemu-execve-aarch64"


def test_the_same_plugin_works_with_a_recent_qemu():
    qemu = newer_qemu()
    Path("start.c").write_text(
        'int main(void);\nvoid _start(void) { main(); __asm__("mov x0, 0; mov x8, 93; svc 0"); }\n')
    subprocess.run(["clang", "--target=aarch64-linux-gnu", "-O2", "-g", "-w", "-ffreestanding",
                    "-static", "-nostdlib",
                    "-fuse-ld=lld", "-DROUNDS=2", "-D__builtin_setjmp(place)=0",
                    "-D__builtin_longjmp(place,value)=0", "start.c", FIRMWARE / "exact/flow.c",
                    "-o", "flow.elf"], check=True)
    # User mode takes none of a machine's options.
    Path("qemu").write_text(
        f'#!/bin/sh\nwhile [ "$1" != -plugin ]; do shift; done\nexec "{qemu}" "$@" flow.elf\n')
    Path("qemu").chmod(0o755)
    fwprof("run", "flow.elf", "--machine", "none", "--exact", "--qemu", "./qemu")
    subprocess.run([qemu, "-one-insn-per-tb", "-d", "exec,nochain", "-D", "steps.log", "flow.elf"],
                   check=True)
    assert by_address("profile.fwprof") == logged_addresses("steps.log")
    assert column(report())["main"] > 1000
