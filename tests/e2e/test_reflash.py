"""New firmware in mid-capture, and a core that a killed fwprof has left halted."""

import signal
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.fwprof import build_firmware, by_address, fwprof, report, wait_until, warnings
from support.gdb_proxy import GdbProxy
from support.image import symbol_address
from support.recording import (UNCAPPED, Recording, busy, guest_runs, qemu, record,
                               tcp_server)
from support.sim import OPENOCD, Chip, OpenOcd, assert_workload_shares, usb_environment, workload

BRANCHES_TO_SELF = 0xE7FEE7FE
HALT = ("--method", "halt", *UNCAPPED)


def link_to(chip, link, stack):
    if link == "--dap":
        return link, chip.dap_address
    openocd = stack.enter_context(OpenOcd(chip))
    return link, openocd.gdb_address if link == "--gdb" else openocd.tcl_address


def start_of_main(elf):
    return symbol_address(elf, "main") & ~3


def assert_only_the_old_firmware(elf):
    result = report()
    assert result["ending"] == "reflashed" and set(warnings(result)) >= {"firmware-changed"}
    assert "target-reset" not in warnings(result)
    assert not {start_of_main(elf), start_of_main(elf) + 2} & set(by_address())
    assert_workload_shares(result)
    assert result["total"] == pytest.approx(result["rate"] * result["seconds"], rel=0.01)


@pytest.mark.parametrize("link, options", [
    ("--dap", ["--rate", 20000]), ("--dap", HALT), ("--openocd", []), ("--gdb", [])])
def test_a_reflash_ends_the_capture_and_none_of_its_samples_is_kept(link, options):
    with Chip(workload()) as chip, ExitStack() as stack, \
            Recording(chip.elf, *link_to(chip, link, stack), *options) as recording:
        chip.write_word(start_of_main(chip.elf), BRANCHES_TO_SELF)
        chip.command("reset")
        assert "the firmware was replaced" in recording.finish()
    assert_only_the_old_firmware(chip.elf)


def test_a_reflash_with_no_reset_shows_by_the_servers_absence():
    with Chip(workload()) as chip, OpenOcd(chip) as openocd, \
            Recording(chip.elf, "--openocd", openocd.tcl_address, "--rate", 2000) as recording:
        main = start_of_main(chip.elf)
        openocd.tcl(f"halt; mww {main} {BRANCHES_TO_SELF}; after 1100; resume {main}")
        recording.finish()
    assert_only_the_old_firmware(chip.elf)


def test_code_that_reads_wrong_only_during_start_up_is_no_reflash():
    with Chip(workload()) as chip, \
            Recording(chip.elf, "--dap", chip.dap_address, "--rate", 5000) as recording:
        place = symbol_address(chip.elf, "obey") & ~3
        word = chip.word(place)
        recording.send_signal(signal.SIGSTOP)
        chip.write_word(place, 0)
        chip.command("reset")
        recording.send_signal(signal.SIGCONT)
        assert any("the target was reset" in line for line in recording.stdout)
        chip.write_word(place, word)
        seconds = report()["seconds"]
        wait_until(lambda: report()["seconds"] > seconds + 2.5, "the capture to go on")
        recording.finish(signal=signal.SIGINT)
    assert report()["ending"] == "interrupted" and "target-reset" in warnings(report())


def test_with_force_a_reflash_is_only_warned_of():
    with Chip(workload()) as chip, \
            Recording(chip.elf, "--dap", chip.dap_address, "--rate", 5000, "--force") as recording:
        chip.write_word(start_of_main(chip.elf), BRANCHES_TO_SELF)
        chip.command("reset")
        assert any("the target was reset" in line for line in recording.stdout)
        recording.finish(signal=signal.SIGINT)
    assert report()["ending"] == "interrupted" and "firmware-mismatch" in warnings(report())


def test_a_reflash_shows_behind_a_server_that_tells_of_no_reset():
    class Reflashed(GdbProxy):
        def reply(self, payload):
            is_new = self.requests.count(b"c") > 20 and self.requests[-1].startswith(b"m")
            return [b"ff" * (len(payload) // 2) if is_new else payload]

    with qemu(busy()) as address:
        with Reflashed(address) as proxy:
            result = record(busy(), "--gdb", proxy.address, "--rate", 50)
        wait_until(guest_runs, "the guest to run on")
    assert result["ending"] == "reflashed" and 0 < result["total"] <= 20


def streaming(*flags, transport="semihosting"):
    return build_firmware("debugger/busy.c", profile="sample", flags=flags,
                          options=["--transport", transport, "--rate", 20000])


def test_a_reflash_on_a_wire_keeps_the_samples_from_before():
    for name, elf in ("new", streaming("-O0")), ("old", streaming()):
        fwprof("run", elf, "--machine", "mps2-an385", "--duration", 0.05, "--save-stream", name)
    fwprof("import", streaming(), "old")
    before = by_address()
    data = Path("old").read_bytes() + Path("new").read_bytes()
    with tcp_server(lambda connection: (connection.sendall(data), connection.recv(1))) as address:
        result = record(streaming(), "--tcp", address)
    assert result["ending"] == "reflashed" and "firmware-changed" in warnings(result)
    assert by_address() == before


def test_a_reflash_under_rtt_keeps_the_samples_from_before():
    with Chip(streaming(transport="rtt"), semihosting=1) as chip, \
            Recording(chip.elf, "--dap", chip.dap_address) as recording:
        before = report()["total"]
        chip.write_word(start_of_main(chip.elf), BRANCHES_TO_SELF)
        chip.command("reset")
        recording.finish()
    assert report()["ending"] == "reflashed" and report()["total"] >= before > 0


def kill_while_halted(recording, chip):
    def caught():
        recording.send_signal(signal.SIGSTOP)
        chip.stats()  # Lets a packet that is under way end.
        if all(chip.stats()["halted"] for _ in range(50)):
            recording.kill()
            recording.wait()
            return True
        recording.send_signal(signal.SIGCONT)

    wait_until(caught, "a stop in mid-sample")
    return chip.stats()["halted"]


@pytest.mark.parametrize("link", ["--dap", "--openocd-config"])
def test_a_core_that_a_killed_fwprof_left_halted_is_recognised(link):
    Path("probe.cfg").write_text("adapter driver cmsis-dap\ntransport select swd\n")
    with Chip(workload(), model="stm32f4") as chip:
        way = [link, chip.dap_address] if link == "--dap" else [
            link, "probe.cfg", "target/stm32f4x.cfg", "--openocd-program", OPENOCD]
        options = {"env": usb_environment(chip.usb("hid"))}

        def left_halted():
            with Recording(chip.elf, *way, "--stacks", *UNCAPPED, **options) as recording:
                return kill_while_halted(recording, chip)

        wait_until(left_halted, "the core to be left halted")
        assert "killed left the core halted" in fwprof("doctor", chip.elf, *way, **options).stdout
        assert chip.stats()["halted"]
        result = fwprof("record", chip.elf, *way, "--samples", 10, **options)
        assert "left halted by an fwprof that was killed" in result.stderr
        assert not chip.stats()["halted"]

        fwprof("record", chip.elf, *way, *HALT, "--samples", 10, **options)
        chip.command("halt")
        assert "killed" not in fwprof("record", chip.elf, *way, "--samples", 10, **options).stderr
        assert chip.stats()["halted"]


def test_a_kill_between_halts_leaves_no_note_to_undo_a_later_one():
    with Chip(workload()) as chip:
        link = (chip.elf, "--dap", chip.dap_address)

        def left_running():
            chip.command("resume")
            with Recording(*link, "--stacks", "--rate", 20) as recording:
                recording.kill()
                recording.wait()
            return not any(chip.stats()["halted"] for _ in range(50))

        wait_until(left_running, "a kill between two halts")
        chip.command("halt")
        assert "killed" not in fwprof("record", *link, "--samples", 10).stderr
        assert chip.stats()["halted"]
