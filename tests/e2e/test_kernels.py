"""Halting on stand-in kernels: tasks with no glue, and stacks that are whole through handlers."""

import pytest

from support.boards import gdb_stub
from support.fwprof import build_firmware, fwprof, report, shares, warnings
from support.image import address_of, symbol_address
from support.kernels import SPINS, STARTS, WAITS, kernel
from support.recording import UNCAPPED, record
from support.sim import Chip
from support.stepping import Stub, stepping_server

STACK_BYTES = 1024


def on_chip(elf, *options, samples=300):
    with Chip(elf, semihosting=1) as chip:
        chip.run(100000)
        return record(elf, "--dap", chip.dap_address, "--samples", samples, *UNCAPPED, *options)


def at_each_instruction(elf, board, start, count):
    """Samples `count` instructions in a row, from the second call of `start`."""
    with gdb_stub(board, elf, "-S") as address, Stub(address, board) as stub:
        for _ in range(2):
            stub.step()
            stub.run_to(symbol_address(elf, start))
        with stepping_server(stub) as server:
            return record(elf, "--gdb", server, "--stacks", "--samples", count, *UNCAPPED)


def rows(by):
    return {row["name"]: row for row in report("--by", by)["rows"]}


def stacks():
    lines = fwprof("export", "--format", "folded", "-o", "-").stdout.splitlines()
    return {line.rpartition(" ")[0] for line in lines}


@pytest.mark.parametrize("like, names, priorities", [
    ("freertos", "heavy light IDLE", [5, 4, 0]),
    ("zephyr", "heavy light idle", [-5, -4, 0]),
    ("nameless_zephyr", "heavy light_task idle", [-5, -4, 0]),
    ("rt_thread_4", "heavy light tidle", [5, 4, 0]),
    ("rt_thread_5", "heavy light tidle", [5, 4, 0]),
    ("chibios", "heavy light idle", [6, 5, 1]),
    ("nuttx", "heavy_task light_task idle_task", [5, 4, 0]),
])
def test_a_kernel_gives_names_priorities_and_stack_bounds(like, names, priorities):
    elf = kernel(f"-DLIKE_{like}", "-DTURNS=100")
    result = on_chip(elf, "--stacks")
    assert "short-stacks" not in warnings(result)
    found = rows("task")
    assert set(found) == {*names.split(), "[interrupts]"}
    for index, (name, priority) in enumerate(zip(names.split(), priorities)):
        bottom = address_of(elf, "stacks") + index * STACK_BYTES
        assert [found[name][key] for key in ("priority", "stack_bottom", "stack_top", "is_idle")
                ] == [priority, bottom, bottom + STACK_BYTES, index == 2]
    assert result["idle"] == pytest.approx(found[names.split()[2]]["self"] / result["total"])
    text = fwprof("report", "--by", "task").stdout
    assert f"{names.split()[0]}  priority {priorities[0]}" in text
    for name in "heavy", "light":
        own = shares(report("--task", next(row for row in found if name in row)), "total")
        assert own[f"{name}_task"] == 1


def test_a_kernel_without_dwarf_is_named_in_a_warning():
    result = on_chip(kernel("-DLIKE_zephyr", "-g0"), "--method", "halt", samples=5)
    assert "has Zephyr, but no debug information" in warnings(result)["no-task-layout"]


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("board", ["mps2-an385", "virt-rv32"])
def test_tasks_of_any_kernel_are_whole_and_named_for_their_entry(board, start):
    if board == "mps2-an385":
        result = on_chip(kernel(start, "-DTURNS=100"), "--stacks")
    else:
        result = at_each_instruction(kernel(start, board=board), board, "heavy_job", 600)
    assert not {"short-stacks", "no-task-layout"} & set(warnings(result))
    assert set(rows("task")) == {"heavy_task", "light_task", "idle_task", "[interrupts]"}
    root = "start_task;" * ("TRAMPOLINE" in start)
    assert {f"{root}heavy_task;heavy_job;work", f"{root}light_task;light_job;work"} <= stacks()


@pytest.mark.parametrize("flags", [["-DLIKE_threadx", SPINS], ["-DLIKE_threadx", WAITS], [WAITS]],
                         ids=["threadx-spinning", "threadx-sleeping", "other-sleeping"])
def test_waiting_inside_pendsv_is_idle(flags):
    result = on_chip(kernel(*flags, "-DTURNS=100"), "--stacks", samples=400)
    assert "short-stacks" not in warnings(result)
    assert result["idle"] > 0.3
    assert shares(report("--by", "context")).get("PendSV", 0) < 0.05
    assert not [stack for stack in stacks() if "_task" in stack and "[sleep]" in stack]
    if "-DLIKE_threadx" in flags:
        assert not [stack for stack in stacks() if "_task" in stack and "switch;work" in stack]
        assert (rows("task")["heavy"]["stack_top"] - rows("task")["heavy"]["stack_bottom"]
                == STACK_BYTES)


def test_an_interrupt_shows_its_handler_even_without_the_elf(tmp_path):
    elf = tmp_path / "gone.elf"
    elf.write_bytes(kernel("-DTURNS=100").read_bytes())
    on_chip(elf, "--stacks", samples=100)
    elf.unlink()
    found = rows("context")
    assert (found["IRQ 29"]["handler"], found["thread"]["handler"]) == ("IRQ29_Handler", None)
    assert "IRQ 29  IRQ29_Handler" in fwprof("report", "--by", "context").stdout
    merged = report("profile.fwprof", "profile.fwprof", "--by", "context")
    assert "IRQ29_Handler" in [row["handler"] for row in merged["rows"]]


@pytest.mark.parametrize("like, handler", [("zephyr", "serve"), ("nuttx", None)])
def test_a_dispatcher_is_not_taken_for_the_handler(like, handler):
    on_chip(kernel(f"-DLIKE_{like}", "-DDISPATCHER", "-DTURNS=100"), "--stacks", samples=100)
    assert rows("context")["IRQ 29"]["handler"] == handler


@pytest.mark.parametrize("board, flags", [
    ("virt-rv32", []), ("virt-rv32", ["-DBY_RESULT", "-DBY_SCRATCH"]),
    ("virt-rv32", ["-DBY_ROUTINES", "-g0"]), ("virt-rv64", ["-DBY_ROUTINES"]),
], ids=lambda value: "".join(value))
def test_on_riscv_each_instruction_of_a_handler_leads_to_a_task(board, flags):
    result = at_each_instruction(kernel(*flags, board=board), board, "heavy_job", 800)
    assert "short-stacks" not in warnings(result)
    entry = "software_entry;" * ("-DBY_SCRATCH" in flags)
    interrupted = {stack.partition(";software")[0] for stack in stacks() if ";software" in stack}
    assert interrupted == {f"{name}_task;{name}_job;port_interrupt" for name in ("heavy", "light")}
    assert (f"heavy_task;heavy_job;port_interrupt;{entry}software_handler;interrupt_work;work"
            in stacks())
    switching = {";".join(stack.split(";")[:3]) for stack in stacks() if "kernel_switch" in stack}
    assert switching == {f"{name}_task;port_yield;switch_handler"
                         for name in ("heavy", "light", "idle")}
    in_handlers = sum(row["total"] for row in result["rows"] if row["name"] in (
        "port_vectors", "switch_handler", "leave_handler", entry[:-1] or "software_handler"))
    assert rows("context")["interrupt"]["self"] >= in_handlers > 300


@pytest.mark.parametrize("board, flags", [
    ("versatilepb", []), ("versatilepb", ["-DNESTING"]), ("versatilepb", ["-DSUPERVISOR"]),
    ("virt-a15", ["-mthumb"]), ("virt-a15", ["-DNESTING"]),
    ("virt-a15", ["-DNESTING", "-DSUPERVISOR"]), ("virt-a15", ["-DBY_RESULT"]),
], ids=lambda value: "".join(value))
def test_on_arm_each_instruction_of_a_handler_leads_to_main(board, flags):
    elf = build_firmware("kernels/arm_interrupts.c", board=board, flags=flags)
    result = at_each_instruction(elf, board, "job", 120)
    assert "short-stacks" not in warnings(result)
    below = {stack.partition("main;")[2] for stack in stacks() if "_interrupt;" in stack
             and "_from_arm" not in stack}
    handler = "job;port_interrupt;board_timer_interrupt"
    last = handler + ";dispatch" * ("-DBY_RESULT" in flags)
    assert below == {"job;port_interrupt;board_vectors", handler, last, f"{last};interrupt_work",
                     f"{last};interrupt_work;work"}
    assert set(rows("task")) == {"[no task]", "[interrupts]"}
