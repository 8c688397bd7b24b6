"""`record --dap`, against the probe and the chip that OpenOCD's own driver accepts."""

import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.fwprof import free_port, fwprof, report, shares, wait_until, warnings
from support.recording import Recording
from support.sim import (BREAKPOINT, Chip, OpenOcd, assert_shares, assert_workload_shares,
                         usb_environment, workload)

HALT = ["--method", "halt", "--max-stopped", 100]


def link_to(chip, kind):
    """The option's value, and an environment in which no real USB device shows."""
    if kind == "tcp":
        return chip.dap_address, usb_environment()
    return "usb", usb_environment(chip.usb(kind))


def record(chip, *options, kind="tcp", status=0):
    address, environment = link_to(chip, kind)
    return fwprof("record", chip.elf, "--dap", address, *options, env=environment, status=status)


def recording(chip, *options, kind="tcp"):
    """A capture that has saved its first samples."""
    address, environment = link_to(chip, kind)
    return Recording(chip.elf, "--dap", address, "--rate", 2000, *options, env=environment,
                     stderr=subprocess.PIPE, process_group=0)


@pytest.mark.parametrize("kind, packet_size", [("tcp", 64), ("tcp", 1024), ("bulk", 64),
                                               ("bulk", 512), ("hid", 64), ("hid", 512),
                                               ("edbg", 512)])
def test_pcsr_reads_the_workload_at_the_limit_of_the_wire(kind, packet_size):
    with Chip(workload(), packet_size=packet_size) as chip:
        result = record(chip, "--samples", 60000, kind=kind)
        cost = chip.stats()
    assert "sampling by pcsr" in result.stderr
    assert_workload_shares(report())
    assert cost["halts"] == cost["protocol_errors"] == cost["debug_enabled"] == 0
    assert cost["clocks"] / 60000 <= 50
    assert cost["packets"] / 60000 <= 0.07 * 64 / packet_size + 0.001


def test_ctrl_z_waits_until_the_core_runs():
    with Chip(workload()) as chip, recording(chip, "--stacks", *HALT) as process:
        for _ in range(15):
            halts = chip.stats()["halts"]
            wait_until(lambda last=halts: chip.stats()["halts"] > last + 1, "more samples")
            process.send_signal(signal.SIGTSTP)
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            assert not chip.stats()["halted"]
            process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("kind", ["tcp", "bulk", "hid"])
def test_a_halting_sample_takes_one_packet(kind):
    with Chip(workload(), pcsr=0, jitter=5000) as chip:
        result = record(chip, "--max-stopped", 100, "--samples", 1500, kind=kind)
        cost = chip.stats()
    assert "sampling by halting" in result.stderr
    assert_workload_shares(report())
    assert cost["halts"] == 1500
    assert cost["stopped_clocks"] / 1500 <= 300
    assert cost["packets"] / 1500 < 1.3
    assert cost["halted"] == cost["protocol_errors"] == 0


@pytest.mark.parametrize("settings", [{}, {"cache": 1}, {"slow_registers": 2},
                                      {"wait_every": 50, "fault_every": 200, "glitch_every": 300}],
                         ids=["plain", "data cache", "slow core", "bad wire"])
def test_stacks(settings):
    with Chip(workload(), jitter=5000, **settings) as chip:
        record(chip, *HALT, "--stacks", "--samples", 400)
        assert chip.stats()["stale_accesses"] == chip.stats()["protocol_errors"] == 0
        assert not chip.stats()["halted"]
    assert_workload_shares(report())
    assert shares(report(), "total")["main"] == 1
    assert shares(report(), "total")["work"] > 0.97


@pytest.mark.parametrize("method, count, burst",
                         [(["--method", "pcsr"], 20000, 15), (HALT, 1500, 1)], ids=["pcsr", "halt"])
def test_waits_faults_and_glitches_change_no_sample(method, count, burst):
    with Chip(workload(), jitter=5000, wait_every=60, wait_burst=150, fault_every=70,
              glitch_every=200) as chip:
        record(chip, *method, "--speed", 10000, "--samples", count)
        cost = chip.stats()
    assert min(cost["waits_sent"], cost["faults_sent"], cost["glitches"]) > 20
    assert (cost["halted"], cost["clock_hz"]) == (0, 10000)
    assert_workload_shares(report(), burst)
    assert "[unknown]" not in shares(report())
    assert report()["total"] == count


def test_a_core_that_was_halted_is_left_halted():
    with Chip(workload()) as chip:
        chip.run(10000)
        chip.command("halt")
        record(chip, "--samples", 5000)
        assert chip.stats()["halted"]
    assert_workload_shares(report())


@pytest.mark.parametrize("method", [["--method", "pcsr"], HALT], ids=["pcsr", "halt"])
def test_a_reset_and_a_breakpoint_are_reported(method):
    with Chip(workload()) as chip, recording(chip, *method) as process:
        chip.command("reset")
        chip.run(10000)
        chip.write_word("command", BREAKPOINT)
        assert process.wait(60) == 0
        assert chip.stats()["halted"]
    assert "(obey)" in warnings(report())["target-stopped"]
    assert "target-reset" in warnings(report())


def test_ctrl_c_leaves_the_core_running():
    with Chip(workload()) as chip, recording(chip, *HALT, "--stacks", kind="hid") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert chip.stats()["halted"] == chip.stats()["debug_enabled"] == 0


@pytest.mark.parametrize("kind, mishap, message", [
    ("tcp", ["drop"], "onnection"),
    ("bulk", ["drop"], "has left the USB"),
    ("hid", ["drop"], "has left the USB"),
    ("tcp", ["unplug"], "stopped answering"),
    ("bulk", ["set", "silent", 1], "does not answer"),
    ("tcp", ["set", "garble", 1], "the CMSIS-DAP probe at"),
    ("tcp", ["set", "waits", 10**12], "answers only WAIT"),
    ("tcp", ["set", "faults", 10**12], "refuses the access at 0xe000"),
])
def test_a_mishap_ends_the_capture_and_keeps_the_samples(kind, mishap, message):
    with Chip(workload()) as chip, recording(chip, "--speed", 10000, kind=kind) as process:
        chip.command(*mishap)
        start = time.monotonic()
        assert message in process.communicate(timeout=120)[1]
    assert time.monotonic() - start < 30
    assert process.returncode == 1
    assert report()["total"] > 0
    assert "[unknown]" not in shares(report())


@pytest.mark.parametrize("settings, options, message", [
    ({"dpidr": 0}, [], "no chip answers"),
    ({"model": "nrf52", "locked": 1}, [], "is read-protected (APPROTECT)"),
    ({"model": "rp2040"}, ["--core", 2], "has no core 2; it shows 2"),
    ({"model": "rp2350"}, ["--ap", "0x6000"], "has no access port 0x6000"),
    ({"swd": 0}, [], "has no SWD"),
    ({"locked": 1}, [], "read-protected"),
    ({"cpuid": 0}, [], "shows no Cortex-M"),
    ({"ap": 2}, ["--ap", 0], "has no Cortex-M on access port 0"),
    ({}, ["--ap", 5], "has no access port 5"),
    ({}, ["--core", 1], "has no core 1"),
    ({"pcsr": 0}, ["--method", "pcsr"], "no PC sample register"),
])
def test_what_cannot_be_reached_is_refused(settings, options, message):
    with Chip(workload(), **settings) as chip:
        assert message in record(chip, *options, status=1).stderr
        assert chip.stats()["halts"] == 0
    assert not Path("profile.fwprof").exists()


@pytest.mark.parametrize("settings, options", [({"ap": 2}, []), ({"ap": 40}, ["--ap", 40]),
                                               ({"dormant": 1, "dpidr": 0x6ba02477}, []),
                                               ({"model": "rp2040", "rescue_answers": 0}, []),
                                               ({"model": "rp2350"}, ["--ap", "0x4000"])])
def test_the_core_is_found(settings, options):
    with Chip(workload(), **settings) as chip:
        record(chip, *options, "--samples", 3000)
    assert_workload_shares(report())


@pytest.mark.parametrize("model", ["rp2040", "rp2350"])
@pytest.mark.parametrize("core", [0, 1])
def test_each_core_of_a_raspberry_pi_chip_is_reached_over_a_bad_wire(model, core):
    images = [workload(cpu="cortex-m0", flash=0x10000000 + at, ram=0x20000000 + at)
              for at in (0, 0x20000)]
    with Chip(*images, model=model, second_boot=0x10020000, jitter=5000, glitch_every=150) as chip:
        fwprof("record", images[core], "--dap", chip.dap_address, *["--core", 1] * core, *HALT,
               "--stacks", "--samples", 200)
        for each in (0, 1):
            chip.command("core", each)
            left = chip.stats()
            assert left["halted"] == left["debug_enabled"] == left["powered"] == 0
        assert left["glitches"] > 10
        assert left["rescues"] == left["resets"] == left["protocol_errors"] == 0
    assert_workload_shares(report())
    assert shares(report(), "total")["main"] == 1


@pytest.mark.parametrize("kind, options", [("kitprog", []), ("picoprobe", []),
                                           ("clone", ["--packets", 1])])
def test_probes_that_stray_from_the_specification(kind, options):
    with Chip(workload(), packet_count=2) as chip:
        record(chip, *options, "--samples", 3000, kind=kind)
    assert_workload_shares(report())


@pytest.mark.parametrize("server", [False, True], ids=["dap", "openocd"])
@pytest.mark.parametrize("delay", [70, 400])
def test_a_late_halt_gives_no_stale_sample(server, delay):
    """Waking in 70 clocks, the core misses the request for its PC, and then looks ready."""
    with Chip(workload("SLEEP"), halt_delay=delay, jitter=20000) as chip, ExitStack() as stack:
        link = ["--openocd", stack.enter_context(OpenOcd(chip)).tcl_address] if server else \
            ["--dap", chip.dap_address]
        fwprof("record", chip.elf, *link, *HALT, "--samples", 400)
        assert not chip.stats()["halted"]
        assert chip.stats()["early_selects"] == 1
    assert_shares(report(), {"[sleep]": 0.8, "sixty": 0.12, "thirty": 0.06})


def test_other_firmware_is_refused():
    with Chip(workload("VARIANT=1")) as chip:
        result = fwprof("record", workload(), "--dap", chip.dap_address, status=1)
    assert "is not the firmware on the target" in result.stderr


def test_choosing_among_probes():
    def run(address, *probes, status=1):
        return fwprof("record", one.elf, "--dap", address, "--samples", 100, status=status,
                      env=usb_environment(*probes)).stderr

    with Chip(workload()) as one, Chip(workload()) as two:
        probes = one.usb("both", "AAA"), two.usb("hid", "BBB")
        assert "no CMSIS-DAP probe is plugged in" in run("usb")
        assert "udev rule" in run("usb", one.usb("denied"))
        assert ("2 CMSIS-DAP probes are plugged in; choose from --dap usb:AAA (Simulated "
                "CMSIS-DAP), --dap usb:BBB") in run("usb", *probes)
        assert "has the serial number CCC; choose from --dap usb:AAA" in run("usb:CCC", *probes)
        assert "--dap takes usb, usb:SERIAL or HOST:PORT" in run("stlink", status=2)
        run("usb:bbb", *probes, status=0)
        assert (one.stats()["packets"], two.stats()["packets"] > 0) == (0, True)


def test_a_port_with_no_probe_behind_it():
    def error(port):
        return fwprof("record", workload(), "--dap", f"127.0.0.1:{port}", status=1).stderr

    def greet():
        with server.accept()[0] as client:
            client.sendall(b"Open On-Chip Debugger\r\n> ")
            client.recv(100)

    assert "refused" in error(free_port())
    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=greet)
        thread.start()
        assert "does not speak CMSIS-DAP" in error(server.getsockname()[1])
        thread.join()


def test_openocd_and_fwprof_take_turns_on_one_probe():
    with Chip(workload()) as chip:
        for _ in range(2):
            record(chip, *HALT, "--samples", 20, kind="bulk")
            with OpenOcd(chip) as openocd:
                assert openocd.tcl("sim.cpu curstate") == "running"
