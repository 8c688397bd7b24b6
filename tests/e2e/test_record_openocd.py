"""`record` through stock OpenOCD on the simulated chip, by its Tcl port and by its GDB port."""

import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support.fwprof import ROOT, column, fwprof, report, shares, wait_until, warnings
from support.image import symbol_address
from support.recording import UNCAPPED, Recording, record
from support.sim import (BREAKPOINT, FAULT, SPIN, WORKLOAD_SHARES, Chip, OpenOcd, assert_shares,
                         assert_workload_shares, workload)

DFSR, DHCSR, DEMCR = 0xE000ED30, 0xE000EDF0, 0xE000EDFC
PCSR = ("--method", "pcsr")
HALT = ("--method", "halt", *UNCAPPED)
STACKS = ("--stacks", *UNCAPPED)


@contextmanager
def rig(elf=None, *more_images, driver="bulk", commands=(), **settings):
    with Chip(elf or workload(), *more_images, **settings) as chip, \
            OpenOcd(chip, driver, commands=commands) as openocd:
        chip.command("clear")
        yield chip, openocd


def link(openocd, port="tcl"):
    return ("--openocd", openocd.tcl_address) if port == "tcl" else ("--gdb", openocd.gdb_address)


@pytest.mark.parametrize("port, method, samples, driver", [
    ("tcl", PCSR, 30000, "bulk"), ("tcl", PCSR, 5000, "bitbang"), ("tcl", HALT, 1000, "bulk"),
    ("tcl", HALT, 200, "bitbang"), ("gdb", PCSR, 1500, "bulk"), ("gdb", HALT, 400, "bulk")])
def test_known_shares_in_flash_and_ram(port, method, samples, driver):
    with rig(driver=driver) as (chip, openocd):
        demcr = chip.word(DEMCR)
        result = record(chip.elf, *link(openocd, port), *method, "--samples", samples)
        assert (result["method"], result["total"]) == (method[1], samples)
        assert_workload_shares(result)
        assert not warnings(result)
        assert not chip.stats()["halted"]
        assert chip.stats()["protocol_errors"] == 0
        assert chip.word(DEMCR) == demcr
        assert "polling: on" in openocd.tcl("poll")


@pytest.mark.parametrize("direct", [False, True])
def test_margins_allow_for_samples_that_come_in_bursts(direct):
    misses = []
    with Chip(workload(), jitter=5000) as chip, ExitStack() as stack:
        way = ("--dap", chip.dap_address) if direct else link(stack.enter_context(OpenOcd(chip)))
        for _ in range(6):
            result = record(chip.elf, *way, "--samples", 15000)
            misses += [abs(row["self"] - WORKLOAD_SHARES[row["name"]] * 0.997 * result["total"])
                       / row["margin"] for row in result["rows"] if row["name"] in WORKLOAD_SHARES]
    # With true 95% margins, the mean miss is 0.4 of a margin; uncorrected, about 1.4.
    assert 0.05 < sum(misses) / len(misses) < 1


def instruction_addresses(elf):
    listing = subprocess.check_output(["arm-none-eabi-objdump", "-d", elf], text=True)
    return {int(line.split(":")[0], 16) for line in listing.splitlines() if ":\t" in line}


@pytest.mark.parametrize("defines", [["ALL_IN_FLASH"], ["PADDING=600000"]])
def test_auto_never_halts_and_addresses_stay_exact(defines):
    with rig(workload(*defines)) as (chip, openocd):
        result = fwprof("record", chip.elf, *link(openocd), "--samples", 20000)
        assert "sampling by pcsr" in result.stderr
        assert chip.stats()["halts"] == 0
        assert len(openocd.log().splitlines()) < 40
    assert_workload_shares(report())
    sampled = {int(name, 16) for name in column(report("--by", "address"))}
    assert sampled <= instruction_addresses(chip.elf)


def test_without_the_register_auto_halts_and_pcsr_refuses():
    with rig(pcsr=0) as (chip, openocd):
        result = fwprof("record", chip.elf, *link(openocd), *PCSR, status=1)
        assert "no PC sample register" in result.stderr
        assert chip.stats()["halts"] == 0
        result = fwprof("record", chip.elf, *link(openocd), "--duration", 1)
        assert "halting the core, because this core has no PC sample register" in result.stderr
        assert 0 < report()["stopped_share"] < 0.2


def test_a_register_that_stops_answering_is_counted_apart():
    with rig() as (chip, openocd), Recording(chip.elf, *link(openocd), "--rate", 2000) as recording:
        chip.set(pcsr=0)
        reads = chip.stats()["pcsr_reads"]
        wait_until(lambda: chip.stats()["pcsr_reads"] > reads + 50, "more reads")
        recording.finish(signal=signal.SIGINT)
        assert chip.stats()["halts"] == 0
    assert "gave no address" in warnings(report())["invalid-reads"]
    assert_workload_shares(report())


def test_a_slow_core_gives_no_stale_pc():
    with rig(slow_registers=2) as (chip, openocd):
        assert_workload_shares(record(chip.elf, *link(openocd), *HALT, "--samples", 200))


def test_the_core_makes_progress_between_halts():
    with rig(jitter=0) as (chip, openocd):
        result = record(chip.elf, *link(openocd), *HALT, "--samples", 400)
        assert chip.stats()["instructions"] > 400 * 100
    assert_workload_shares(result)


@pytest.mark.parametrize("method", [PCSR, HALT])
def test_one_address_is_one_row_and_a_hint(method):
    with rig() as (chip, openocd):
        chip.write_word("command", SPIN)
        chip.run(20000)
        samples = 70000 if method == PCSR else 200
        result = record(chip.elf, *link(openocd), *method, "--samples", samples)
    assert column(result) == {"obey": samples}
    assert "single-address" in warnings(result)


@pytest.mark.parametrize("method", [PCSR, HALT, STACKS])
@pytest.mark.parametrize("defines", [["SLEEP"], ["SLEEP", "SLEEP_MASKED"]])
def test_sleep_has_its_own_row(method, defines):
    with rig(workload(*defines), jitter=20000) as (chip, openocd):
        result = record(chip.elf, *link(openocd), *method, "--samples",
                        50000 if method == PCSR else 300)
    assert_shares(result, {"[sleep]": 0.8}, slack=0.07)


@pytest.mark.parametrize("method", [PCSR, HALT])
def test_a_halted_core_runs_for_the_capture_and_is_halted_again(method):
    with rig(commands=["halt"]) as (chip, openocd):
        assert_workload_shares(record(chip.elf, *link(openocd), *method, "--samples", 150))
        assert chip.stats()["halted"]
        assert openocd.tcl("sim.cpu curstate") == "halted"


@pytest.mark.parametrize("port, method", [
    ("tcl", PCSR), ("tcl", HALT), ("tcl", STACKS), ("gdb", PCSR), ("gdb", HALT)])
def test_a_breakpoint_is_reported_and_not_resumed_over(port, method):
    with rig() as (chip, openocd), Recording(chip.elf, *link(openocd, port), *method) as recording:
        chip.write_word("command", BREAKPOINT)
        recording.finish()
        assert "(obey)" in warnings(report())["target-stopped"]
        assert report()["ending"] == "halted"
        assert chip.stats()["halted"]
        assert chip.read(chip.stats()["pc"], 2) == b"\x01\xbe"
        assert openocd.tcl("bp").strip() == ""
    assert_workload_shares(report())


@pytest.mark.parametrize("port, method", [("tcl", PCSR), ("tcl", HALT), ("gdb", PCSR)])
def test_a_reset_and_a_fault_are_reported(port, method):
    with rig() as (chip, openocd), Recording(chip.elf, *link(openocd, port), *method) as recording:
        chip.command("reset")
        assert any("the target was reset" in line for line in recording.stdout)
        chip.run(20000)
        chip.write_word("command", FAULT)
        assert any("HardFault" in line for line in recording.stdout)
        recording.finish(signal=signal.SIGINT)
    assert {"target-reset", "target-fault"} <= set(warnings(report()))
    assert report()["ending"] == "fault"


def test_the_cause_of_an_old_stop_is_not_taken_for_a_new_one():
    with Chip(workload()) as chip:
        # As a flash tool leaves it: once caught at reset, and running now.
        chip.write_word(DHCSR, 0xA05F0001)
        chip.write_word(DEMCR, 1)
        chip.command("reset")
        chip.write_word(DEMCR, 0)
        chip.command("resume")
        with OpenOcd(chip) as openocd:
            assert chip.word(DFSR) & 8
            for method in HALT, STACKS:
                assert record(chip.elf, *link(openocd), *method, "--samples", 20)["total"] == 20
                assert not chip.stats()["halted"]


@pytest.mark.parametrize("port", ["tcl", "gdb"])
def test_a_driver_that_rewrites_demcr_is_not_taken_for_a_reset(port):
    """OpenOCD's high-level driver, an ST-Link's default, does that whenever it resumes."""
    commands = ["proc using_hla {} {return 1}", "halt",
                f"sim.cpu configure -event resumed {{mww {DEMCR} 0x01000000}}"]
    with rig(commands=commands) as (chip, openocd):
        result = record(chip.elf, *link(openocd, port), *HALT, "--samples", 20)
    assert "target-reset" not in warnings(result)


def fault_until_it_ends(chip, recording):
    if not chip.stats()["halted"]:
        chip.command("fault")
    return recording.poll() is not None


@pytest.mark.parametrize("method", [PCSR, HALT])
def test_a_lockup_ends_the_capture(method):
    with rig() as (chip, openocd), Recording(chip.elf, *link(openocd), *method) as recording:
        # The second fault that the core takes locks it up.
        wait_until(lambda: fault_until_it_ends(chip, recording), "the capture to end")
        recording.finish()
    assert {"target-locked-up", "target-stopped"} & set(warnings(report()))


@pytest.mark.parametrize("served_by_openocd", [True, False])
@pytest.mark.parametrize("port, method", [("tcl", PCSR), ("tcl", HALT), ("gdb", HALT)])
def test_a_semihosting_call_is_no_breakpoint(port, method, served_by_openocd):
    commands = ["arm semihosting enable"] * served_by_openocd
    with rig(workload("SEMIHOSTING"), commands=commands, start_halted=1,
             pace=5000000) as (chip, openocd):
        result = fwprof("record", chip.elf, *link(openocd, port), *method, "--leave", "running",
                        "--samples", 5000 if method == PCSR else 500)
        calls = chip.word("rounds") // 64
        printed = openocd.log().count("..") * 2 if served_by_openocd else len(result.stdout)
    assert calls >= 2
    assert printed >= 2 if served_by_openocd else calls - 1 <= printed <= calls
    assert "target-stopped" not in warnings(report())
    assert_workload_shares(report())


@pytest.mark.parametrize("method", [PCSR, HALT, STACKS])
def test_the_users_gdb_sees_only_its_own_breakpoint(method):
    with rig() as (chip, openocd):
        commands = [f"target extended-remote {openocd.gdb_address}", "hbreak obey", "continue",
                    "backtrace"]
        with subprocess.Popen(["gdb-multiarch", "-nx", "-batch", chip.elf,
                               *(word for line in commands for word in ("-ex", line))],
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as gdb:
            try:
                wait_until(lambda: "0x" in openocd.tcl("bp") and not chip.stats()["halted"],
                           "GDB to continue")
                with Recording(chip.elf, *link(openocd), *method) as recording:
                    chip.write_word("command", SPIN)
                    recording.finish()
                text = gdb.communicate(timeout=60)[0]
            finally:
                gdb.kill()
        assert "Breakpoint 1, obey" in text and "SIG" not in text
        assert len(text.splitlines()) < 20
        assert "(obey)" in warnings(report())["target-stopped"]
        assert report()["ending"] == "halted"


def kill_while_holding(recording, chip, openocd):
    def caught_holding():
        recording.send_signal(signal.SIGSTOP)
        if "polling: off" in openocd.tcl("poll") and chip.stats()["halted"]:
            return True
        recording.send_signal(signal.SIGCONT)

    wait_until(caught_holding, "a stop in mid-sample")
    recording.kill()


def test_a_core_that_a_killed_fwprof_held_is_not_taken_to_have_been_halted():
    with rig() as (chip, openocd), Recording(chip.elf, *link(openocd), *STACKS) as recording:
        kill_while_holding(recording, chip, openocd)
        record(chip.elf, *link(openocd), *STACKS, "--samples", 5)
        assert not chip.stats()["halted"]
        assert "polling: on" in openocd.tcl("poll")


def test_openocd_frees_a_core_that_a_killed_fwprof_held():
    with rig() as (chip, openocd), Recording(chip.elf, *link(openocd), *STACKS) as recording:
        kill_while_holding(recording, chip, openocd)
        wait_until(lambda: not chip.stats()["halted"], "OpenOCD to resume the core")
        wait_until(lambda: "polling: on" in openocd.tcl("poll"), "OpenOCD to poll again")
    assert report()["total"] > 0


@pytest.mark.parametrize("cut", ["server", "wire"])
def test_a_cut_link_keeps_the_samples(cut):
    with rig() as (chip, openocd), Recording(chip.elf, *link(openocd)) as recording:
        openocd.kill() if cut == "server" else chip.command("unplug")
        assert "127.0.0.1" in recording.finish(status=1).splitlines()[-1]
    assert_workload_shares(report())


@pytest.mark.parametrize("other", [
    lambda: workload("VARIANT=1"), lambda: workload(flash=0x1000000)])
def test_other_firmware_is_refused_unless_forced(other):
    with rig() as (chip, openocd):
        for port in "tcl", "gdb":
            result = fwprof("record", other(), *link(openocd, port), "--samples", 1, status=1)
            assert f"{other()} " in result.stderr and "pass --force" in result.stderr
            assert not chip.stats()["halted"]
        assert not Path("profile.fwprof").exists()
        forced = record(other(), *link(openocd), "--force", "--samples", 100)
        assert "firmware-mismatch" in warnings(forced)


def part_of(elf, name, *arguments):
    subprocess.run(["arm-none-eabi-objcopy", *arguments, elf, name], check=True,
                   stderr=subprocess.DEVNULL)
    return name


def test_code_outside_the_elf_is_unknown_until_an_extra_elf_names_it():
    elf = workload()
    ram = "".join(line.split()[1] for line in subprocess.check_output(
        ["arm-none-eabi-objdump", "-h", elf], text=True).splitlines()
        if f" {symbol_address(elf, 'thirty') & ~1:08x} " in line)
    flash_only = part_of(elf, "flash.elf", "--strip-debug", "-R", ram)
    moved = part_of(elf, "ram.elf", "--strip-debug", "-j", ram, "--change-addresses", "-0x10000000")
    with rig() as (chip, openocd):
        result = record(flash_only, *link(openocd), "--samples", 20000)
        assert_shares(result, {"sixty": 0.6, "[unknown]": 0.3, "ten": 0.1}, slack=0.02)
        assert any(name.startswith("0x2000") for name in shares(report("--by", "address")))
        assert_workload_shares(record(flash_only, *link(openocd), "--samples", 20000,
                                      "--extra-elf", f"{moved}@0x10000000"))


@pytest.mark.parametrize("halted", [False, True])
def test_a_gdb_port_that_does_not_halt_for_a_client(halted):
    commands = ["sim.cpu configure -event gdb-attach {}", *["halt"] * halted]
    with rig(commands=commands) as (chip, openocd):
        assert record(chip.elf, *link(openocd, "gdb"), "--samples", 50)["method"] == "pcsr"
        assert chip.stats()["halted"] == chip.stats()["halts"] == halted


def test_the_core_runs_while_the_firmware_is_compared():
    with rig(workload("PADDING=600000")) as (chip, openocd):
        record(chip.elf, *link(openocd, "gdb"), "--samples", 10)
        assert chip.stats()["stopped_clocks"] < chip.stats()["clocks"] / 2


def marked_as_classic():
    """Marked as classic Arm, the firmware is not known to have the Cortex-M debug registers."""
    classic = workload(cpu="cortex-m0")
    attributes = b"aeabi\0\x01\x09\0\0\0\x06\x0a\x07A"
    Path("attributes").write_bytes(b"A" + (len(attributes) + 4).to_bytes(4, "little") + attributes)
    part_of(classic, "classic.elf", "--update-section", ".ARM.attributes=attributes")
    return classic


def test_openocd_frees_another_cpu_that_a_killed_fwprof_held():
    with rig(marked_as_classic()) as (chip, openocd), \
            Recording("classic.elf", *link(openocd), *STACKS) as recording:
        kill_while_holding(recording, chip, openocd)
        wait_until(lambda: openocd.tcl("sim.cpu curstate") == "running", "OpenOCD to resume it")


def test_another_cpu_is_halted_by_openocds_own_commands():
    with rig(marked_as_classic()) as (chip, openocd):
        result = record("classic.elf", *link(openocd), *STACKS, "--samples", 100)
        assert openocd.tcl("sim.cpu curstate") == "running"
    assert result["cpu"] == "arm"
    assert shares(result, "total")["main"] == 1
    assert_workload_shares(result)


def test_the_manuals_record_commands():
    page = "".join((ROOT / "docs" / name).read_text()
                   for name in ["guides/probe.md", "reference/debuggers.md"])
    lines = re.findall(r"^\$ fwprof (re.*)", page, re.MULTILINE)
    assert len(lines) >= 3
    with rig() as (chip, openocd):
        for name in "app.elf", "boot.elf":
            shutil.copy(chip.elf, name)
        part_of(chip.elf, "overlay.elf", "--strip-debug", "--change-addresses", "-0x2000000")
        for line in lines:
            line = re.sub(r"--openocd-config \S+", "--openocd :6666", line)
            words = line.replace(":6666", openocd.tcl_address).split()
            fwprof(*words, *["--samples", 5000] * (words[0] == "record"))
    assert_workload_shares(report())


def test_the_gdb_port_given_for_the_tcl_port_leaves_the_core_running():
    with rig() as (chip, openocd):
        result = fwprof("record", chip.elf, "--openocd", openocd.gdb_address, status=1)
        assert "is a GDB port; use --gdb" in result.stderr
        wait_until(lambda: chip.stats()["halts"] and not chip.stats()["halted"], "the core to run",
                   timeout=20)


def test_a_target_is_picked_by_number():
    with rig() as (chip, openocd):
        assert record(chip.elf, *link(openocd), "--core", 0, "--samples", 10)["total"] == 10
        result = fwprof("record", chip.elf, *link(openocd), "--core", 1, status=1)
        assert "no target number 1" in result.stderr
