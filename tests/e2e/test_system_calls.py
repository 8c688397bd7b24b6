"""System calls that run on a stack of their own, as on FreeRTOS's MPU ports."""

import pytest

from support.emulation import exact, run, stacks
from support.fwprof import FIRMWARE, ROOT, build_firmware, column, report
from support.recording import UNCAPPED, record
from support.sim import Chip

BOARDS = ["mps2-an385", "mps2-an505"]
SERVING = ("entry", "request", "MPU_serveImpl", "minor")


def firmware(board, *flags):
    """The size of the stack differs, so that its top does in its distance from what follows."""
    return build_firmware(
        "adapters/tasks.c", "adapters/system_calls.c", "scheduler.c",
        ROOT / "runtime/os/freertos.c", board=board, options=["--runtime"],
        flags=[f"-I{FIRMWARE}/adapters", f"-I{ROOT}/runtime/port/cortex-m",
               f"-DSYSTEM_CALLS={64 + BOARDS.index(board)}", "-DRATE=2000", *flags])


def test_exact_counts_follow_a_task_into_the_kernel_and_back():
    elf = firmware(BOARDS[0], "-DTRANSPORT=fwprof_rtt")
    result = exact(elf, "--until", "request:1001")
    assert "[cut short]" not in column(result)
    # The adapter's note of the task is that of some earlier sample, and must not be trusted.
    assert not [name for name in column(report("--by", "task", "exact.fwprof")) if "worker" in name]
    assert column(result, "calls")["MPU_serveImpl"] == 1000
    found = stacks("exact.fwprof")
    assert {stack for stack in found if stack[-1] == "minor"} - {SERVING} == {
        stack for stack in found if stack[-2:] == ("main", "minor")}
    assert {stack for stack in found if stack[-1] == "major"} == {("entry", "major")}
    assert found[SERVING] == pytest.approx(1000 * 781, abs=4 * 781)


def test_a_halt_leads_to_the_task_and_names_no_false_caller():
    elf = firmware(BOARDS[0], "-DTRANSPORT=fwprof_rtt", "-DTURNS=8", "-DTICKS=1000000")
    with Chip(elf, semihosting=1) as chip:
        chip.run(500000)
        record(elf, "--dap", chip.dap_address, "--method", "halt", "--stacks", "--samples", 500,
               *UNCAPPED)
    found = stacks("profile.fwprof")
    stub, leave = "MPU_serve", "vRequestSystemCallExit"
    whole = {stack for stack in found if stack[0] != "[cut short]"}
    assert all(stack[0] == "entry" for stack in whole)
    assert whole >= {SERVING, ("entry", "major"), ("entry", "request", stub, "on_trap"),
                     ("entry", "request", leave, "on_trap")}
    # Only while the handler has moved the frame, and has not rewritten it yet.
    assert {stack[1:3] for stack in set(found) - whole} <= {(stub, "on_trap"), (leave, "on_trap")}
    assert not [stack for stack in found if {"MPU_unused", "on_trap"} <= set(stack)]


@pytest.mark.parametrize("board, level", zip(BOARDS, ["-O2", "-O0"]))
def test_a_sample_of_the_runtime_leads_to_the_task(board, level):
    run(firmware(board, "-DSTACK_BYTES=512", level), board=board)
    found = stacks("profile.fwprof")
    total = sum(found.values())
    assert {stack for stack in found if stack[-1] == "minor" and "main" not in stack} == {SERVING}
    assert found[SERVING] > 0.2 * total
    assert found["entry", "request", "MPU_serve", "on_trap"]
    # A handler may change stacks, and at -O0 hide the caller's frame pointer.
    handlers = {"on_trap", "SVC_Handler", "SysTick_Handler", "PendSV_Handler"}
    assert all(handlers & set(stack) for stack in found if stack[0] == "[cut short]")
