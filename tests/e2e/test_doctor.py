"""`fwprof doctor`, over each link."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.fwprof import build_firmware, free_port, fwprof, wait_until
from support.recording import busy, guest_runs, qemu, record, tcp_server
from support.sim import FAULT, OPENOCD, Chip, OpenOcd, usb_environment, workload

DEMCR, SYSTICK_CONTROL = 0xE000EDFC, 0xE000E010


class Checks(dict):
    """The text of each check by its code, with `failed` and the JSON's other members."""

    def __init__(self, *words, **options):
        result = fwprof("doctor", *words, "--json", status=None, **options)
        self.text = result.stdout + result.stderr
        found = json.loads(result.stdout)
        super().__init__((check["code"], check["text"]) for check in found["checks"])
        self.failed = {check["code"] for check in found["checks"] if not check["ok"]}
        self.method, self.rate = found["method"], found["rate"]
        assert found["version"] == 1 and result.returncode == (self.method is None)
        assert not Path("profile.fwprof").exists()


@pytest.mark.parametrize("link", ["--dap", "--openocd", "--openocd-config"])
def test_a_sound_board_passes_undisturbed(link):
    Path("probe.cfg").write_text("adapter driver cmsis-dap\ntransport select swd\n")
    with Chip(workload(), model="stm32f4") as chip, ExitStack() as stack:
        way = [chip.dap_address] if link == "--dap" else [
            stack.enter_context(OpenOcd(chip, commands=["adapter speed 4000"])).tcl_address
        ] if link == "--openocd" else ["probe.cfg", "target/stm32f4x.cfg", "--openocd-program",
                                       OPENOCD]
        demcr = chip.word(DEMCR)
        checks = Checks(chip.elf, link, *way, env=usb_environment(chip.usb("hid")))
        assert chip.stats()["halts"] == 0
        assert link == "--openocd-config" or chip.word(DEMCR) == demcr
    assert not checks.failed and checks.method == "pcsr" and checks.rate > 0
    assert set(checks) - {"server"} == {
        "link", "probe", "chip", "cores", "state", "protection", "sleep", "pcsr", "swo", "identity",
        "debug-info", "kernel", "runtime", "method", "rate"}
    assert link == "--dap" or checks["server"].startswith("OpenOCD 0.")
    assert "F4" in checks["chip"] and "Cortex-M" in checks["chip"] and "DBGMCU" in checks["sleep"]
    assert "4000 kHz" in checks["probe"]


@pytest.mark.parametrize("settings, options", [({"pcsr": 0}, []), ({}, ["--stacks"]), ({}, [])])
def test_the_method_is_the_one_that_record_takes(settings, options):
    with Chip(workload(), **settings) as chip:
        words = (chip.elf, "--dap", chip.dap_address, *options)
        checks = Checks(*words)
        assert chip.stats()["halts"] == 0 and checks.rate > 0
        assert checks.method == record(*words, "--samples", 1)["method"]
    assert checks.failed == ({"pcsr"} if settings else set())


def test_a_halted_core_stays_so_and_a_crashed_one_is_named():
    with Chip(workload(), start_halted=1) as chip:
        checks = Checks(chip.elf, "--dap", chip.dap_address)
        assert checks.failed == {"state"} and "--leave running" in checks["state"]
        assert chip.stats()["instructions"] == 0 and checks.rate is None
        chip.command("resume")
        chip.run(20000)
        chip.write_word("command", FAULT)
        chip.run(20000)
        assert "HardFault" in Checks(chip.elf, "--dap", chip.dap_address)["state"]


@pytest.mark.parametrize("model", ["stm32f1", "stm32g0", "stm32h745"])
def test_a_sleeping_stm32_is_told_from_other_firmware_with_no_halt(model):
    with Chip(workload("SLEEP", cpu="cortex-m0"), model=model) as chip:
        assert not Checks(chip.elf, "--dap", chip.dap_address).failed
        other = Checks(workload("SLEEP", "VARIANT=1", cpu="cortex-m0"), "--dap", chip.dap_address)
        assert other.failed == {"identity"} and "the code differs" in other["identity"]
        assert chip.stats()["lost_accesses"] and chip.stats()["halts"] == 0


def test_an_stm32_that_never_wakes_is_left_to_record():
    with Chip(workload("SLEEP"), model="stm32f1", pace=0) as chip:
        chip.run(20000)
        chip.write_word(SYSTICK_CONTROL, 0)
        chip.run(50000)
        checks = Checks(chip.elf, "--dap", chip.dap_address)
        assert "never awake" in checks["identity"] and chip.stats()["halts"] == 0
        result = record(chip.elf, "--dap", chip.dap_address, "--samples", 1)
    assert checks.method == result["method"]


def test_it_fails_where_record_would():
    with Chip(workload(), pace=8_000_000, cpu_hz=8_000_000) as chip:
        link = (chip.elf, "--dap", chip.dap_address)
        swo = (*link, "--method", "swo", "--baud", 2_000_000)
        assert "--cpu-hz" in Checks(*swo)["rate"]
        assert Checks(*swo, "--cpu-hz", 80_000_000).method is None
        assert Checks(*swo, "--cpu-hz", 8_000_000).method == "swo"
        assert "at most 100" in fwprof("doctor", *link, "--max-stopped", 200, status=2).stderr

        chip.write_word(chip.address("fault_handler") & ~3, 0xDE00DE00)
        chip.command("fault")
        wait_until(lambda: chip.stats()["locked_up"], "a lockup")
        checks = Checks(*link, "--force")
        assert "locked up" in checks["state"] and checks.method is None


def test_several_cores_are_counted():
    with Chip(workload(), cores=2) as chip:
        checks = Checks(chip.elf, "--dap", chip.dap_address, "--core", 1)
    assert checks["cores"].startswith("2, of which this is core 1")


def test_a_locked_chip_is_told_from_a_missing_one():
    with Chip(workload(flash=0), model="nrf52", locked=1) as chip:
        checks = Checks(chip.elf, "--dap", chip.dap_address)
    assert checks.failed == {"protection"} and checks.method is None
    checks = Checks(workload(), "--openocd", f"127.0.0.1:{free_port()}")
    assert checks.failed == {"link"} and "that the server is running" in checks["link"]
    assert "functions" in checks["debug-info"]


@pytest.mark.parametrize("absolute", [False, True])
def test_failures_have_remedies_and_no_paths(absolute):
    folder = Path("Jane Doe/secret; project")
    folder.mkdir(parents=True)
    folder = folder.resolve() if absolute else folder
    elf = folder / "app.elf"
    subprocess.run(["arm-none-eabi-objcopy", "-g", workload("VARIANT=1"), elf], check=True)
    (folder / "board.cfg").write_text("no_such_command\n")
    with Chip(workload()) as chip:
        checks = Checks(elf, "--dap", chip.dap_address)
        assert Checks(elf, "--dap", chip.dap_address, "--force").method == "pcsr"
        text = fwprof("doctor", elf, "--dap", chip.dap_address, status=1).stdout
    assert checks.failed == {"identity", "debug-info"} and checks.method is None
    assert "flash it" in checks["identity"] and "-g" in checks["debug-info"]
    assert "\nFAIL  identity    app.elf is not the firmware" in text
    broken = Checks(elf, "--openocd-config", folder / "board.cfg", env=usb_environment())
    assert "no_such_command" in broken["link"]
    absent = [Checks(*words) for words in [
        (folder / "absent.elf", "--serial", "x"), (elf, "--gdb", folder / "absent"),
        (elf, "--serial", "x", "--extra-elf", f"{folder}/absent.elf@0x1000"),
        (elf, "--serial", folder / "absent"),
        (elf, "--openocd-config", "x.cfg", "--openocd-program", folder / "absent")]]
    assert all("absent" in found.text and found.method is None for found in absent)
    for output in checks.text, text, broken.text, *(found.text for found in absent):
        assert not any(word in output for word in ("Jane", "Doe", "secret", str(Path.cwd())))


def test_through_qemus_stub_the_guest_runs_on():
    with qemu(busy()) as address:
        checks = Checks(busy(), "--gdb", address)
        wait_until(guest_runs, "the guest to run on")
    assert checks.method == "halt" and checks.failed == {"pcsr", "method"}
    assert "fwprof run" in checks["method"] and checks["server"] == "QEMU's GDB stub"


def test_the_runtimes_state_is_read_and_its_buffer_left_alone():
    elf = build_firmware("debugger/busy.c", profile="sample",
                         options=["--transport", "rtt", "--rate", 20000])
    with Chip(elf, semihosting=1, start_halted=1) as chip:
        assert "not started" in Checks(elf, "--dap", chip.dap_address)["runtime"]
        chip.command("resume")
        chip.run(1000000)
        checks = Checks(elf, "--dap", chip.dap_address)
        assert chip.word(chip.word("fwprof_rtt_control") + 24 + 16) == 0
    assert (checks.method, checks.rate, checks.failed) == ("stream", 20000, set())


def stream_of(elf):
    fwprof("run", elf, "--machine", "mps2-an385", "--duration", 0.05, "--save-stream", "raw", "-o",
           "run.fwprof")
    return Path("raw").read_bytes()


def over_tcp(elf, data):
    with tcp_server(lambda connection: (connection.sendall(data), connection.recv(1))) as address:
        return Checks(elf, "--tcp", address)


def test_a_wire_is_listened_to():
    elf = build_firmware("debugger/busy.c", profile="sample", options=["--rate", 2000])
    data = stream_of(elf)
    checks = over_tcp(elf, data)
    assert (checks.method, checks.failed) == ("stream", set())
    assert checks.rate == pytest.approx(2000, rel=0.01)

    shutil.copy(workload(), "other.elf")
    assert over_tcp("other.elf", data).failed == {"runtime", "identity"}
    checks = over_tcp(elf, b"only log text\n")
    assert checks.failed == {"stream"} and checks.method is None
    checks = Checks(elf, "--serial", "/dev/absent")
    assert checks.failed == {"link"} and "/dev/absent" in checks["link"]
