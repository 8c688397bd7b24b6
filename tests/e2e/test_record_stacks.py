"""`record --stacks`: bad stacks, and what a stack costs. The conformance suite has every board."""

import pytest

from support.fwprof import fwprof, shares, warnings
from support.gdb_proxy import GdbProxy
from support.recording import UNCAPPED, busy, qemu, record
from support.sim import Chip, OpenOcd, workload


@pytest.mark.parametrize("stack", ["0", "0x40004000", "0x90000000", "0xfffffffc"])
def test_a_corrupt_or_endless_stack_is_marked_and_no_device_is_read(stack):
    elf = busy("mps2-an385", f"-DCORRUPT={stack}")
    with qemu(elf) as address:
        record(elf, "--gdb", address, "--duration", 0.1)
        with GdbProxy(address) as proxy:
            result = record(elf, "--gdb", proxy.address, "--stacks", "--samples", 10, *UNCAPPED)
    assert shares(result, "total")["[cut short]"] == 1
    assert "10 of 10 stacks were cut short" in warnings(result)["short-stacks"]
    reads = [int(request[1:].split(b",")[0], 16) for request in proxy.requests
             if request.startswith(b"m")]
    assert not [address for address in reads if 0x40000000 <= address < 0x60000000]


def test_a_task_is_not_measured_against_the_top_of_the_main_stack():
    elf = busy("mps2-an385", "-DTASK")
    with qemu(elf) as address:
        record(elf, "--gdb", address, "--duration", 0.1)
        result = record(elf, "--gdb", address, "--stacks", "--samples", 10, *UNCAPPED)
    assert shares(result, "total")["task"] == 1
    assert "short-stacks" not in warnings(result)


def test_a_stack_takes_one_block_read():
    with qemu(busy()) as address, GdbProxy(address) as proxy:
        record(busy(), "--gdb", proxy.address, "--stacks", "--samples", 50, *UNCAPPED)
    sampling = proxy.requests[proxy.requests.index(b"c"):]
    # The others are of code, to see that the firmware is still the same.
    reads = [int(request[1:].split(b",")[0], 16) for request in sampling if request[:1] == b"m"]
    assert sum(address >= 0x20000000 for address in reads) <= 50 and len(reads) < 75


def test_through_openocd_a_stop_is_shorter_than_its_own_for_the_pc_alone():
    with Chip(workload()) as chip, OpenOcd(chip) as openocd:
        chip.command("clear")
        result = record(chip.elf, "--openocd", openocd.tcl_address, "--stacks", "--samples", 50,
                        *UNCAPPED)
        assert chip.stats()["stopped_clocks"] / 50 < 4000
    assert shares(result, "total")["main"] == 1


def test_stacks_need_halting():
    with qemu(busy()) as address:
        result = fwprof("record", busy(), "--gdb", address, "--stacks", "--method", "pcsr",
                        status=1)
    assert "--stacks needs --method halt" in result.stderr
