"""Call stacks of real programs, against GDB and against exact counts; exceptions; bad stacks."""

import json
import random
import struct
from pathlib import Path

import pytest

from support import workloads
from support.boards import gdb_stub
from support.emulation import exact, run, stacks
from support.fwprof import ROOT, build_firmware, column, fwprof, report, shares
from support.image import address_of, functions, names_of, unwind
from support.process import output_of
from support.statistics import share_margin
from support.stepping import Stub

BOARD = "mps2-an385"
PROGRAMS = {"duktape": workloads.duktape, "c++": workloads.ledger}
STOPS = 200


def halt(elf, samples, *options):
    with gdb_stub(BOARD, elf) as address:
        fwprof("record", elf, "--gdb", address, "--samples", samples, "--max-stopped", 100,
               *options)
    return "profile.fwprof"


@pytest.mark.parametrize("program", PROGRAMS)
def test_frames_equal_gdbs_at_random_stops(program):
    elf = PROGRAMS[program]()
    exact(elf, "--flat")
    counts = column(report("exact.fwprof", "--by", "address"))
    draws = random.Random(1).choices(sorted(counts), [counts[at] for at in sorted(counts)], k=9999)
    top = address_of(elf, "board_stack_top")
    Path("stops.json").write_text(json.dumps(
        {"addresses": list(dict.fromkeys(draws))[:STOPS + 50], "count": STOPS + 40, "top": top}))
    with gdb_stub(BOARD, elf, "-S") as address:
        output_of("gdb-multiarch", "-nx", "-batch", elf, "-ex", f"target remote {address}",
                  "-x", ROOT / "tests" / "programs" / "backtraces.py")

    stops = json.loads(Path("backtraces.json").read_text())
    ours = unwind(elf, [(stop["registers"], {stop["registers"]["sp"]: bytes.fromhex(stop["stack"])})
                        for stop in stops], top)
    main = functions(elf)["main"]
    compared = 0
    for stop, (end, found) in zip(stops, ours):
        assert end == "complete" and any(at in main for at in found)
        theirs = [at - (depth > 0) for depth, at in enumerate(stop["frames"])]
        # GDB loses its way while an exception is thrown, and then does not get to main.
        if any(at in main for at in theirs):
            assert found[:len(theirs)] == theirs, names_of(elf, found)
            compared += 1
    assert compared >= STOPS, compared


def assert_stacks_reach_main(capture, least):
    """Every stack that is cut short counts as one under main."""
    weights = stacks(capture)
    reached = sum(weight for stack, weight in weights.items() if "main" in stack)
    lost = {stack: weight for stack, weight in weights.items()
            if "main" not in stack and stack[0] != "Reset_Handler"}
    assert reached >= least
    assert sum(lost.values()) <= reached / 1000, lost


def test_timer_stacks_reach_main_in_cpp():
    run(workloads.ledger(20, profile="stacks", options=["--rate", 4000]))
    assert_stacks_reach_main("profile.fwprof", 2000)


def test_timer_stacks_reach_main_in_duktape_and_their_totals_agree_with_exact_ones():
    run(workloads.duktape(2, profile="stacks", options=["--rate", 8000]))
    assert_stacks_reach_main("profile.fwprof", 1500)

    sampled, truth = report(), exact(workloads.duktape(2))
    measured, count = shares(sampled, "total"), column(sampled, "total")["main"]
    expected = shares(truth, "total")
    large = [name for name, share in expected.items() if 0.02 < share < 0.98]
    assert len(large) > 5
    for name in large:
        share = expected[name] / expected["main"]
        error = abs(measured.get(name, 0) / measured["main"] - share)
        assert error <= share_margin(share, count), name


@pytest.mark.parametrize("program", PROGRAMS)
def test_halted_stacks_reach_main(program):
    assert_stacks_reach_main(halt(PROGRAMS[program](rounds=100000), 1200, "--stacks"), 1000)


@pytest.mark.parametrize("method", ["timer", "halting"])
def test_a_shared_function_is_split_by_cost_and_not_by_calls(method):
    if method == "timer":
        run(build_firmware("two_callers.c", profile="stacks", options=["--rate", 5000]))
    else:
        halt(build_firmware("two_callers.c", flags=["-DROUNDS=~0U"]), 500, "--stacks")
    weights = stacks("profile.fwprof")
    heavy, light = (sum(weight for stack, weight in weights.items()
                        if stack[-2:] == (caller, "shared"))
                    for caller in ("heavy", "light"))
    assert heavy + light > 400
    assert abs(heavy / (heavy + light) - 0.9) <= share_margin(0.9, heavy + light, deviations=5)


@pytest.mark.parametrize("board", ["microbit", "mps2-an386", "mps2-an505"])
def test_exception_frames(board):
    elf = build_firmware("exceptions.c", board=board)
    top, bottom = address_of(elf, "board_stack_top"), address_of(elf, "process_stack")
    stops = []
    with gdb_stub(board, elf, "-S") as address, Stub(address, board) as stub:
        for _ in range(8):
            stub.run_to(functions(elf)["innermost"].start)
            registers, saved = stub.registers(), address_of(elf, "saved_psp")
            registers["psp"] = int.from_bytes(stub.read(saved, saved + 4), "little")
            stops.append((registers, {registers["sp"]: stub.read(registers["sp"], top),
                                      bottom: stub.read(bottom, bottom + 1024)}))
            stub.step()

    handlers = ["innermost", "PendSV_Handler", "pend", "SVC_Handler"]
    for index, (end, found) in enumerate(unwind(elf, stops, top)):
        trap = ["trap", "trap_padded"][index % 2]
        roots = ["main", "board_start", "Reset_Handler"] if index < 4 else ["task"]
        assert (end, names_of(elf, found)) == ("complete", [*handlers, trap, "thread", *roots])
    if board == "mps2-an386":
        assert len({registers["sp"] for registers, _ in stops[:4]}) == 4

    del stops[-1][0]["psp"]
    [(end, found)] = unwind(elf, stops[-1:], top)
    assert (end, names_of(elf, found)) == ("no-register", handlers)


@pytest.fixture(name="recursion")
def stop_in_recursion():
    """A program, and a stop in its recursive function's frame of two words."""
    elf = build_firmware("frames.c")
    listing = output_of("arm-none-eabi-objdump", "-d", "--disassemble=recursive", elf)
    [call] = [int(line.split(":")[0], 16) for line in listing.splitlines() if "\tbl\t" in line]
    return elf, call


def stop_with(call, *words):
    sp = 0x20001000
    return {"pc": call, "sp": sp, "lr": 0}, {sp: struct.pack(f"<{len(words)}I", *words)}


def test_a_bad_stack_is_marked_and_gets_no_invented_frame(recursion):
    elf, call = recursion
    back, leaf = call + 5, functions(elf)["leaf"].start
    stops = [stop_with(call, 0, back, 0, garbage, *[0] * 16)
             for garbage in (leaf + 3, back - 1, 0xdeadbeef, 0, 0xfffffff9)]
    results = unwind(elf, [*stops, stop_with(call, 0, back)], 0x20002000)
    assert [end for end, _ in results] == ["corrupt", "corrupt", "no-rule", "corrupt", "corrupt",
                                           "no-memory"]
    assert all(found == [call, call + 3] for _, found in results)


def test_an_endless_stack_ends(recursion):
    elf, call = recursion
    stop = stop_with(call, *[0, call + 5] * 5000)
    [(end, found)] = unwind(elf, [stop])
    assert (end, len(found)) == ("too-deep", 1024)
    [(end, found)] = unwind(elf, [stop], 0x20001100)
    assert (end, len(found)) == ("corrupt", 33)


SHARES = {"radio": 0.3, "motor": 0.15, "logger": 0.05,
          "update": 0.3, "display": 0.15, "shell": 0.05}
ENTRIES = dict(zip(SHARES, ["radio_task", "motor_task", "logger_task"] * 2))


@pytest.mark.parametrize("rtos", ["hook", "freertos"])
def test_halting_tells_tasks_apart_though_their_blocks_are_reused(rtos):
    flags = ["-DREUSE", "-DFOREVER", "-DTICKS=10", *["-DLIKE_FREERTOS=13"] * (rtos == "freertos")]
    elf = build_firmware("scheduler_tasks.c", "scheduler.c", options=["--runtime"], flags=flags)
    result = report(halt(elf, 600, "--stacks"), "--by", "task")
    counts = column(result)
    inside = sum(counts[name] for name in SHARES)
    for name, share in SHARES.items():
        # QEMU takes time over a switch that the guest does not see, so the bounds are wide.
        assert abs(counts[name] / inside - share) <= 0.03 + share_margin(share, inside), counts
        totals = column(report("--task", name), "total")
        assert set(totals) & set(ENTRIES.values()) == {ENTRIES[name]}


def test_freertos_without_debug_information_is_explained():
    elf = build_firmware("scheduler_tasks.c", "scheduler.c", options=["--runtime"],
                         flags=["-DFOREVER", "-DLIKE_FREERTOS=13", "-g0"])
    assert "no-task-layout" in {item["code"] for item in report(halt(elf, 20))["warnings"]}
