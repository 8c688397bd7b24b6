"""--openocd-config, which starts stock OpenOCD itself; and the hints about a slow set-up."""

import re
import signal
from pathlib import Path

import pytest

from support.fwprof import build_firmware, column, fwprof, report, wait_until, warnings
from support.recording import UNCAPPED, Recording
from support.sim import OPENOCD, Chip, OpenOcd, assert_workload_shares, usb_environment, workload

PROBE = "adapter driver cmsis-dap\ntransport select swd\n"
STM32 = ("--openocd-program", OPENOCD, "--openocd-config", "probe.cfg", "target/stm32f4x.cfg")


def run(chip, *words, **options):
    """The only USB probe in sight is the chip's, if there is one."""
    Path("probe.cfg").write_text(PROBE)
    return fwprof(*words, env=usb_environment(*[chip.usb("hid")] if chip else []), **options)


def children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def listening_addresses(pid):
    sockets = {link.readlink().name for link in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


@pytest.mark.parametrize("lines, khz", [("", 4000), ("adapter speed 300", 300)])
def test_stock_files_give_true_shares_at_a_sensible_clock_unless_one_is_chosen(lines, khz):
    Path("mine.cfg").write_text(lines)
    with Chip(workload(), model="stm32f4") as chip:
        result = run(chip, "record", chip.elf, *STM32, "mine.cfg", "--samples", 20000)
        assert chip.stats()["clock_hz"] == 1000 * khz
        assert chip.stats()["halts"] == 0
    assert ("hint: the debug clock is under 2 MHz" in result.stderr) == (khz == 300)
    assert_workload_shares(report())
    assert not warnings(report())


def test_a_clock_that_garbles_reads_is_taken_back():
    Path("cable.cfg").write_text("""lappend post_init_commands {
        rename read_memory sound_read
        proc read_memory args {
            if {[string match *4000* [adapter speed]]} {error parity}
            sound_read {*}$args
        }}""")
    with Chip(workload(), model="stm32f4") as chip:
        run(chip, "record", chip.elf, *STM32, "cable.cfg", "--samples", 100)
        assert chip.stats()["clock_hz"] == 2000000


def test_a_path_stays_text_and_the_option_may_come_first_or_again():
    name = 'my {board} [file mkdir made] $x "é;\\n.cfg'
    Path(name).write_text(PROBE)
    with Chip(workload(), model="stm32f4") as chip:
        run(chip, "record", "--openocd-config", name, chip.elf, "--samples", 10,
            "--openocd-config=target/stm32f4x.cfg", "--openocd-program", OPENOCD)
    assert report()["total"] == 10 and not Path("made").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_it_listens_on_loopback_alone_and_is_never_left_behind(ending):
    Path("probe.cfg").write_text(PROBE)
    Path("mine.cfg").write_text("gdb_port 3333\ntcl_port disabled\nlog_output my.log\ninit\n")
    with Chip(workload(), model="stm32f4") as chip, \
            Recording(chip.elf, *STM32, "mine.cfg", "--rate", 500,
                      env=usb_environment(chip.usb("hid"))) as recording:
        [openocd] = children_of(recording)
        assert [address[:8] for address in listening_addresses(openocd)] == ["0100007F"]
        recording.finish(0 if ending == signal.SIGINT else -ending, ending)
        wait_until(lambda: has_ended(openocd), "OpenOCD to end", timeout=20)
        assert not chip.stats()["halted"]


@pytest.mark.parametrize("files, words", [
    (["probe.cfg", "target/stm32f4x.cfg"], "unable to find a matching CMSIS-DAP device"),
    (["nowhere.cfg"], "Can't find nowhere.cfg")])
def test_a_failure_is_told_in_openocds_own_words(files, words):
    result = run(None, "record", workload(), *STM32[:3], *files, status=1)
    assert words in result.stderr and "Licensed" not in result.stderr
    assert ("check the probe" in result.stderr) == (len(files) == 2)
    assert not Path("profile.fwprof").exists()


def test_a_missing_openocd_is_named():
    result = run(None, "record", workload(), "--openocd-config", "probe.cfg", "--openocd-program",
                 "./absent", status=1)
    assert "cannot find the program ./absent" in result.stderr


def test_an_st_link_is_tried_by_its_direct_driver_first():
    Path("spy.cfg").write_text('set file [open drivers a]\n'
                               'puts $file "[adapter name] [transport select]"\nclose $file\n')
    result = run(None, "record", workload(), "--openocd-config", "board/st_nucleo_f4.cfg",
                 "spy.cfg", status=1)
    assert Path("drivers").read_text() == "st-link dapdirect_swd\nhla hla_swd\n"
    assert "open failed" in result.stderr


def test_the_firmwares_output_passes_through():
    Path("console.cfg").write_text("init\narm semihosting enable\n")
    with Chip(workload("SEMIHOSTING"), model="stm32f4", start_halted=1, pace=5000000) as chip:
        result = run(chip, "record", chip.elf, *STM32, "console.cfg", "--method", "halt", *UNCAPPED,
                     "--samples", 300)
    assert re.fullmatch(r"\.+", result.stdout)


def test_fetch_and_clear_start_it_too():
    elf = build_firmware("debugger/busy.c", profile="calls", options=["--keep"])
    with Chip(elf, semihosting=1) as chip:
        chip.run(200000)
        Path("chip.cfg").write_text("swd newdap sim cpu -expected-id 0x2ba01477\n"
                                    "dap create sim.dap -chain-position sim.cpu\n"
                                    "target create sim.cpu cortex_m -dap sim.dap\n")
        run(chip, "fetch", elf, *STM32[:4], "chip.cfg")
        assert "cleared" in run(chip, "clear", elf, *STM32[:4], "chip.cfg").stderr
    assert column(report(), "calls")["shared"] > 0


def test_the_high_level_driver_gets_a_hint():
    high_level = ["rename {adapter name} {}", "proc {adapter name} {} {return hla}"]
    with Chip(workload()) as chip, OpenOcd(chip, commands=high_level) as openocd:
        words = ("record", chip.elf, "--openocd", openocd.tcl_address, "--samples", 1)
        assert "--openocd-config picks the direct driver" in fwprof(*words).stderr
        assert "hint" not in fwprof(*words, "--rate", 100).stderr
