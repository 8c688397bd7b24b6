"""`record --core all`, on the simulated chip and through QEMU's GDB stub."""

import re
import subprocess
from contextlib import contextmanager

import pytest

from support.cores import SPLITS, assert_tasks_move_between_cores, split
from support.emulation import stacks
from support.fwprof import (FIRMWARE, ROOT, build_firmware, cached, column, digest, free_port,
                            fwprof, report, shares, target_code_digest, wait_until, warnings)
from support.recording import UNCAPPED, Recording, guest_runs, qemu
from support.sim import Chip, OpenOcd, assert_shares, assert_workload_shares, workload
from support.statistics import share_margin

HALT = ("--method", "halt", *UNCAPPED)
SMP = ["sim.cpu configure -rtos hwthread", "sim.cpu1 configure -rtos hwthread -coreid 1",
       "target smp sim.cpu sim.cpu1"]


def pair(*defines, **keywords):
    return workload(*defines, name="pair", **keywords)


@contextmanager
def linked(chip, link):
    """The options that reach both cores."""
    if link == "dap":
        yield ["--dap", chip.dap_address, "--core", "all"]
        return
    with OpenOcd(chip, setup=SMP * (link == "gdb")) as openocd:
        yield [f"--{link}", openocd.gdb_address if link == "gdb" else openocd.tcl_address,
               "--core", "all"]


def states(chip):
    return [chip.command("core", core) and chip.stats() for core in (0, 1)]


@pytest.mark.parametrize("link, options, samples", [
    ("dap", (), 20000), ("dap", HALT, 1200),
    ("openocd", (), 40000), ("openocd", HALT, 500), ("gdb", (), 3000)], ids=str)
def test_both_cores_read_true(link, options, samples):
    """With no cap on halting, a core that waits for the other would wait for much of the time."""
    with Chip(pair(*["APART"] * bool(options)), cores=2) as chip, \
            linked(chip, link) as arguments:
        said = fwprof("record", chip.elf, *arguments, *options, "--samples", samples).stderr
        assert not any(state["halted"] for state in states(chip))
    whole = report()
    assert f"{samples:,} samples of 2 cores" in said
    assert set(warnings(whole)) == (
        {"cores-held-up"} if options and whole["stopped_share"] > 0.2 else set())
    assert warnings(whole) or (link, options) != ("openocd", HALT)
    assert whole["method"] == ("halt" if options else "pcsr")
    for core, expected in enumerate(SPLITS):
        own = report("--core", core)
        assert_shares(own, expected, slack=0.008)
        assert not set(column(own)) & set(SPLITS[1 - core])
        assert own["total"] == whole["cores"][core]["total"] == pytest.approx(samples / 2, rel=0.06)
        assert own["total"] / own["rate"] == pytest.approx(whole["seconds"], rel=0.12)


def test_a_core_is_not_caught_waiting_for_the_one_that_was_halted():
    """Halted while the other still stands, the second would be waiting in half of all samples."""
    with Chip(pair(), cores=2, pace=10_000_000) as chip:
        fwprof("record", chip.elf, "--dap", chip.dap_address, "--core", "all", "--stacks",
               "--samples", 300)
    whole = report()
    assert shares(whole).get("wait_for_other", 0) < 0.05 + share_margin(0.05, 300)
    assert {(stack[0], stack[-2]) for stack in stacks("profile.fwprof") if "_" in stack[-1]} == {
        ("core 0", "first"), ("core 1", "second")}


def test_a_gdb_port_for_each_core():
    port = free_port()
    with Chip(pair(), cores=2) as chip, \
            OpenOcd(chip, setup=[f"sim.cpu1 configure -gdb-port {port}"]) as openocd:
        fwprof("record", chip.elf, "--gdb", openocd.gdb_address, "--gdb", f"127.0.0.1:{port}",
               "--samples", 2000)
        wait_until(lambda: not any(state["halted"] for state in states(chip)), "both to run")
    for core, expected in enumerate(SPLITS):
        assert_shares(report("--core", core), expected, slack=0.008)


def test_each_cores_rtt_channel():
    source, runtime = FIRMWARE / "sim" / "pair.c", ROOT / "runtime"
    port = runtime / "port" / "cortex-m"
    parts = [*(runtime / "core" / f"{name}.c" for name in
               "control cores downsampling encoder ring sampler".split()),
             runtime / "transport" / "rtt.c", port / "frame.c", port / "handler.S",
             port / "systick.c"]
    elf = cached("pair.elf", digest(source, target_code_digest()), lambda path: subprocess.run(
        ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-Os", "-g", "-ffreestanding", "-nostdlib",
         "-ffunction-sections", "-DAPART", "-DFWPROF_CORES=2", f"-I{runtime}/include", f"-I{port}",
         "-Wl,--gc-sections,--defsym=flash_start=0x08000000,--defsym=ram_start=0x20000000",
         "-T", source.with_name("workload.ld"), source, *parts, "-o", path], check=True))
    with Chip(elf, cores=2) as chip:
        fwprof("record", elf, "--dap", chip.dap_address, "--core", "all", "--samples", 1000)
    assert report()["method"] == "stream" and report()["rate"] == 500
    for core, expected in enumerate(SPLITS):
        own = report("--core", core)
        assert own["total"] > 200
        assert_shares(own, expected, slack=0.008)


@pytest.mark.parametrize("model", ["rp2040", "rp2350"])
def test_each_core_of_a_raspberry_pi_chip_has_its_own_load(model):
    with Chip(pair("SLEEP", cpu="cortex-m0", flash=0x10000000), model=model, jitter=25000) as chip:
        fwprof("record", chip.elf, "--dap", chip.dap_address, "--core", "all", *HALT,
               "--samples", 800)
    first, second = sorted(report("--by", "core")["rows"], key=lambda row: row["core"])
    assert (first["name"], first["self"], first["idle"]) == ("core 0", 400, 0)
    assert (second["name"], second["self"]) == ("core 1", 400)
    assert_shares(report("--core", 1), {"[sleep]": 0.8})
    assert second["idle"] == report("--core", 1)["idle"] == pytest.approx(2 * report()["idle"])
    assert_shares(report("--core", 0), SPLITS[0])


def test_the_caps_hold_for_both_cores_together_and_the_rate_for_each():
    with Chip(pair(), cores=2) as chip:
        link = ("--dap", chip.dap_address, "--core", "all", "--duration", 1)
        fwprof("record", chip.elf, *link, "--rate", 200)
        assert 0 < report()["rate"] <= 205 and report()["total"] > 1.9 * report()["rate"]
        fwprof("record", chip.elf, *link, "--method", "halt", "--max-stopped", 5)
        halts = [state["halts"] for state in states(chip)]
    assert abs(halts[0] - halts[1]) <= 1 and report()["stopped_share"] > 0


def test_a_breakpoint_on_one_core_ends_the_capture_and_leaves_the_other_running():
    with Chip(pair("SLEEP"), cores=2) as chip:
        with Recording(chip.elf, "--dap", chip.dap_address, "--core", "all") as recording:
            chip.write_word("second_breaks", 1)
            recording.finish()
        assert [state["halted"] for state in states(chip)] == [False, True]
    assert re.match(r"on core 1: the core stopped at .*\(second\)",
                    warnings(report())["target-stopped"])


def test_the_core_that_was_taken_is_named_and_top_shows_each():
    with Chip(pair("SLEEP"), cores=2, jitter=25000) as chip:
        link = (chip.elf, "--dap", chip.dap_address, "--samples", 10000)
        assert "taking core 0 of the 2 that are there" in fwprof("record", *link).stderr
        assert [core["core"] for core in report()["cores"]] == [0]
        assert "taking core" not in fwprof("record", *link, "--core", 1).stderr
        assert "Only core 1" in fwprof("report").stdout
        shown = fwprof("top", *link, "--core", "all", "--by", "core").stdout
    assert re.search(r"core 0  busy 100.0%", shown) and re.search(r"core 1  busy [123]\d\.", shown)


@pytest.mark.parametrize("link", ["dap", "openocd"])
def test_cores_with_firmware_of_their_own(link):
    images = [workload(), workload("SLEEP", flash=0x08100000, ram=0x20100000)]
    with Chip(*images, cores=2, second_boot=0x08100000) as chip, linked(chip, link) as arguments:
        fwprof("record", images[0], *arguments, "--samples", 4000)
        assert "--core-elf" in warnings(report())["unknown-code"]
        wrong = workload("VARIANT=1", flash=0x08100000, ram=0x20100000)
        assert "core 1: " in fwprof("record", images[0], *arguments, "--core-elf", f"1={wrong}",
                                    status=1).stderr
        assert "no such core" in fwprof("record", images[0], *arguments, "--core-elf",
                                        f"2={wrong}", status=1).stderr
        fwprof("record", images[0], *arguments[:2], "--core-elf", f"1={images[1]}", *HALT,
               "--stacks", "--samples", 300)
    assert [core["firmware"] for core in report()["cores"]] == list(map(str, images))
    assert_workload_shares(report("--core", 0))
    assert_shares(report("--core", 1), {"[sleep]": 0.8, "sixty": 0.12})
    assert not {"[unknown]", "[cut short]"} & set(column(report()))


@pytest.mark.parametrize("line, message", [
    ("--core both", "a whole number or all"),
    ("--core 0 --core-elf 1=x", "takes one core"),
    ("--core-elf net.elf", "such as 1=net.elf")])
def test_wrong_usage(line, message):
    with Chip(pair(), cores=2) as chip:
        assert message in fwprof("record", chip.elf, "--dap", chip.dap_address, *line.split(),
                                 status=2).stderr


def test_each_core_has_its_own_current_task():
    elf = build_firmware("cores/smp.c", board="mps2-an521", flags=["-DTICKS=0"])
    with qemu(elf, board="mps2-an521") as address:
        fwprof("record", elf, "--gdb", address, "--core", "all", "--stacks", *UNCAPPED,
               "--samples", 600)
        wait_until(guest_runs, "the guest to be left running")
    assert_tasks_move_between_cores()


def test_both_harts_through_one_gdb_connection():
    elf = split("virt-rv32-smp", "-DROUNDS=0")
    with qemu(elf, board="virt-rv32-smp") as address:
        fwprof("record", elf, "--gdb", address, "--core", "all", *UNCAPPED, "--samples", 200)
    for core in 0, 1:
        assert not set(column(report("--core", core))) & set(SPLITS[1 - core])
    assert [core["total"] for core in report()["cores"]] == [100, 100]
