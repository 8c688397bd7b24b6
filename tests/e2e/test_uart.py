"""The thermostat example and its guide, and `record` over a serial port and TCP."""

import fcntl
import os
import re
import shutil
import signal
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.boards import is_listening, qemu_command
from support.emulation import fwprof_in_background
from support.fwprof import (ROOT, build_firmware, cached, digest, free_port, fwprof, report, shares,
                            target_code_digest, wait_until, warnings)
from support.process import Process
from support.statistics import share_margin

EXAMPLE = ROOT / "examples" / "thermostat"
LOG_LINE = r"millidegrees \d+\n"


def copy_example(folder):
    """A copy beside a link to the runtime, so that building leaves the checkout alone."""
    copy = shutil.copytree(EXAMPLE, folder / "examples" / "thermostat", dirs_exist_ok=True,
                           ignore=shutil.ignore_patterns("*.elf"))
    if not (folder / "runtime").exists():
        (folder / "runtime").symlink_to(ROOT / "runtime")
    return copy


def thermostat(version="profiled", compiler="arm-none-eabi-gcc"):
    def make(elf):
        folder = copy_example(elf.parent) / version
        result = subprocess.run(["make", "-sC", folder, f"CC={compiler}"], capture_output=True)
        assert (result.returncode, result.stderr) == (0, b"")
        shutil.copy(folder / "thermostat.elf", elf)

    sources = sorted(path for path in EXAMPLE.rglob("*") if path.suffix != ".elf")
    return cached("thermostat.elf", digest(target_code_digest(), *sources, version, compiler), make)


@contextmanager
def on_pseudo_terminal(elf):
    with Process(*qemu_command("mps2-an385", elf, "pty")) as qemu:
        yield qemu, re.search(r"/dev/pts/\d+", qemu.stdout.readline())[0]


@contextmanager
def on_tcp(elf, wait="on"):
    port = free_port()
    serial = f"tcp:127.0.0.1:{port},server=on,wait={wait}"
    with Process(*qemu_command("mps2-an385", elf, serial)) as qemu:
        wait_until(lambda: is_listening(port), "QEMU's UART")
        yield qemu, f"127.0.0.1:{port}"


def assert_is_the_thermostat(result):
    found = shares(result)
    assert found["[sleep]"] > found["median"] > found["read_sensor"] > 0
    assert found.get("[unknown]", 0) == 0


def test_the_guides_steps_are_exactly_the_difference():
    guide = (ROOT / "docs" / "guides" / "uart.md").read_text()
    followed = shutil.copytree(EXAMPLE / "plain", Path("followed"))
    for step in re.findall(r"```diff\n(.*?)```", guide, re.S):
        subprocess.run(["patch", "-p1", "--fuzz=0", "-d", followed], input=step, text=True,
                       check=True)
    [new_file] = re.findall(r"```c\n(.*?)```", guide, re.S)
    (followed / "profiler.c").write_text(new_file)
    subprocess.run(["diff", "-r", "--exclude=*.elf", followed, EXAMPLE / "profiled"], check=True)
    shared = [*EXAMPLE.glob("*.*"), *(EXAMPLE / "plain").iterdir()]
    assert not any("fwprof" in path.read_text() for path in shared if path.suffix != ".elf")


def first_lines(elf, *options):
    """QEMU loses ticks on a busy machine, so a duration would not give a known amount of log."""
    with fwprof_in_background("run", elf, "--machine", "mps2-an385", *options) as child:
        lines = [child.stdout.readline() for _ in range(2)]
        child.send_signal(signal.SIGINT)
        assert child.wait(120) == 0
    return lines


def test_profiling_leaves_the_log_as_it_was():
    plain = first_lines(thermostat("plain"), "--exact", "--flat")
    assert re.fullmatch(LOG_LINE, plain[0])
    assert first_lines(thermostat()) == plain
    assert_is_the_thermostat(report())


def test_record_joins_a_running_stream_on_a_pseudo_terminal():
    elf = thermostat()
    with on_pseudo_terminal(elf) as (_, device):
        # Whoever reads first takes the start of the stream with them.
        with fwprof_in_background("record", elf, "--serial", device, "-o", "first") as first:
            assert "millidegrees" in first.stdout.readline()
            first.send_signal(signal.SIGINT)
            first.wait(120)
        result = fwprof("record", elf, "--serial", device, "--baud", 115200, "--samples", 1200)
    assert re.search(LOG_LINE, result.stdout)
    assert 1200 <= report()["total"] < 1500
    assert_is_the_thermostat(report())


def baud_of(device):
    """Through Linux's TCGETS2, since the usual call knows only the standard rates."""
    with open(device, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NOCTTY)) as port:
        return struct.unpack("40xI", fcntl.ioctl(port, 0x802c542a, bytes(44)))[0]


def test_a_port_behind_a_link_runs_at_any_rate_until_it_is_unplugged():
    elf = thermostat()
    with on_pseudo_terminal(elf) as (qemu, device):
        Path("by-id").symlink_to(device)
        with fwprof_in_background("record", elf, "--serial", "by-id", "--baud=2250000") as recorder:
            wait_until(lambda: recorder.poll() is not None or Path("profile.fwprof").exists()
                       and report()["total"] > 1200, "samples")
            assert recorder.poll() is None, recorder.stderr.read()
            assert baud_of(device) == 2250000
            qemu.kill()
            assert recorder.wait(120) == 1
            assert "was it unplugged?" in recorder.stderr.read()
    assert_is_the_thermostat(report())


def test_ctrl_c_ends_a_recording_well():
    elf = thermostat()
    with on_tcp(elf, wait="off") as (_, address), \
            fwprof_in_background("record", elf, "--tcp", address) as recorder:
        wait_until(Path("profile.fwprof").exists, "the first flush")
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(120) == 0
    assert "[sleep]" in shares(report())


@pytest.mark.parametrize("option, link", [("--serial", on_pseudo_terminal), ("--tcp", on_tcp)])
def test_a_pulled_cable_is_an_error_and_the_samples_are_kept(option, link):
    elf = thermostat()
    with link(elf) as (qemu, where), fwprof_in_background("record", elf, option, where) as recorder:
        wait_until(Path("profile.fwprof").exists, "the first flush")
        qemu.kill()
        assert recorder.wait(120) == 1
        assert where in recorder.stderr.read()
    assert report()["total"] > 0


def test_another_build_of_the_firmware_is_refused():
    with on_tcp(thermostat()) as (_, address):
        result = fwprof("record", thermostat(compiler="arm-none-eabi-gcc -fno-inline -mlong-calls"),
                        "--tcp", address, "--samples", 3000, status=1)
    assert "--force" in result.stderr and not os.path.exists("profile.fwprof")


def record_slow_wire(rate):
    elf = build_firmware("slow_wire.c", options=["--runtime"], flags=[f"-DRATE={rate}"])
    with on_tcp(elf) as (_, address):
        fwprof("record", elf, "--tcp", address)
    return report()


def test_a_slow_wire_drops_without_bias_and_the_rate_that_is_named_fits():
    result = record_slow_wire(20000)
    kept = result["total"] - result["losses"]["dropped_samples"]
    assert 3000 < kept < result["total"] / 4
    for name, share in {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}.items():
        assert shares(result)[name] == pytest.approx(share, abs=share_margin(share, kept))
    advice = warnings(result)["dropped-samples"]
    named = int(re.search(r"a rate of (\d+) Hz", advice)[1])
    assert named > 1500
    assert record_slow_wire(named)["losses"]["dropped_samples"] == 0


def test_firmware_that_only_logs_is_explained():
    elf = thermostat("plain")
    with on_tcp(elf) as (_, address), \
            fwprof_in_background("record", elf, "--tcp", address) as recorder:
        assert re.fullmatch(LOG_LINE, recorder.stdout.readline())
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(120) == 1
        assert "text" in recorder.stderr.read()


def test_a_link_that_cannot_be_opened_is_named():
    Path("ordinary").touch()
    for link, words in [(["--serial", "./absent"], "there is no device ./absent"),
                        (["--serial", "./ordinary"], "./ordinary is not a serial port"),
                        (["--tcp", f"127.0.0.1:{free_port()}"], "refused")]:
        assert words in fwprof("record", thermostat(), *link, status=1).stderr
