"""What only fwprof.exe must do, and that its results equal Linux's. See wine.py."""

import gzip
import os
import re
import shutil
import subprocess
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.boards import qemu_command
from support.emulation import fwprof_in_background, run
from support.fwprof import (BUILD, FIRMWARE, FIXTURES, FWPROF, ROOT, build_firmware, column,
                            fwprof, report, shares, wait_until)
from support.image import symbol_address
from support.packages import assert_package_is_whole
from support.process import Process, output_of
from support.schedule import simulate
from support.sim import Chip, assert_workload_shares, workload
from support.terminal import Tmux
from support.workloads import duktape
from wine import PREFIX, WINDOWS_BUILD, to_windows

STREAM = [FIXTURES / "stream-v2-stacks.elf", FIXTURES / "stream-v2-stacks.bin"]
AWKWARD = "Jürgen's 温度 (v2), $x & 😀"


def output_on(program, *arguments, **options):
    result = subprocess.run([program, *map(str, arguments)], capture_output=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout, result.stderr


def on_linux(*arguments):
    return output_on(BUILD / "fwprof", *arguments, env={**os.environ, "LC_ALL": "C"})


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c")))
def test_unit(name):
    result = subprocess.run(["wine", WINDOWS_BUILD / "unit" / f"{name}.exe"], capture_output=True)
    assert result.returncode == 0 and b"PASSED" in result.stderr, result.stdout + result.stderr


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    elf = duktape()
    for name, seconds in ("exact", 0.1), ("longer", 0.2):
        on_linux("run", elf, "--machine", "mps2-an385", "--exact", "--duration", seconds, "-o",
                 folder / name)
    on_linux("import", *STREAM, "-o", folder / "sampled")
    simulate(1)[0].save(folder / "traced")
    shutil.copy(FIXTURES / "capture-v1-timed.fwprof", folder / "timed")
    return folder


VIEWS = ["report", "report --json", "report --tree", "report --bottom-up", "report --by line",
         "report --by task", *(f"export -o - --format {name}" for name in
                               ["folded", "callgrind", "csv", "gmon", "pprof", "html"])]


@pytest.mark.parametrize("line", [
    *(f"{view} {capture}" for view in VIEWS for capture in ["exact", "sampled"]),
    "report --calls timed", "report exact longer --inline", "diff exact longer",
    "diff exact longer --json", "export -o - --format html --base exact longer",
    "annotate duk_js_execute_bytecode exact", "timeline traced", "timeline traced --json",
    "latency traced", "latency traced --json", "latency traced --worst slow",
    "report traced --from 10ms --to 0.1", "export traced -o - --format trace",
    "advise exact", "advise exact --json", "place exact --size 4096", "help report"])
def test_output_equals_linuxs(captures, monkeypatch, line):
    monkeypatch.chdir(captures)
    ours, linuxs = output_on(FWPROF, *line.split()), on_linux(*line.split())
    if "pprof" in line:  # gzip's header names the system.
        ours, linuxs = (gzip.decompress(output) for output, _ in (ours, linuxs))
    assert ours == linuxs and ours[0]


def test_an_exact_run_counts_what_it_does_on_linux():
    elf = build_firmware("gate.c")
    run(elf, "--exact")
    on_linux("run", elf, "--machine", "mps2-an385", "--exact", "-o", "linux")
    assert report()["rows"] == report("linux")["rows"]


def test_a_run_leaves_no_temporary_file():
    """Other tests use Wine's own folder meanwhile."""
    folder = PREFIX / "drive_c" / "own"  # The bridge cannot follow a name that is shortened.
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.utime(folder, (0, 0))
    Path("try.bat").write_text(f"""set TMP=C:\\own
        {to_windows(WINDOWS_BUILD / "fwprof.exe")} run {STREAM[0]} --machine mps2-an385 --exact
        """)
    output_of("wine", "cmd", "/c", "try.bat")
    assert report()["total"] > 0
    assert folder.stat().st_mtime > 0 and os.listdir(folder) == []


def test_the_plugin_dll_reports_every_block():
    elf = build_firmware("gate.c")
    block = f"{symbol_address(elf, 'checksum') & ~1} 1 {0x0a0d1a}"
    run(elf, "--exact", "--flat", "--qemu", to_windows(WINDOWS_BUILD / "plugin_host.exe"),
        env={**os.environ, "BLOCK": block})
    assert column(report()) == {"checksum": 0x0a0d1a}


def test_paths_with_drives_spaces_and_any_letters():
    Path(AWKWARD).mkdir()
    shutil.copy(build_firmware("gate.c", profile="sample"), f"{AWKWARD}/{AWKWARD}.elf")
    folder = to_windows(AWKWARD)
    result = run(f"{AWKWARD}\\{AWKWARD}.elf", output=f"{folder}\\{AWKWARD}.fwprof")
    assert f"{folder}\\{AWKWARD}.fwprof" in result.stderr
    assert shares(report(f"{folder}/{AWKWARD}.fwprof"))["checksum"] == pytest.approx(0.75, abs=0.03)
    assert "ldr" in fwprof("annotate", "checksum", f"{AWKWARD}\\{AWKWARD}.fwprof").stdout
    assert sorted(os.listdir(AWKWARD)) == [f"{AWKWARD}.elf", f"{AWKWARD}.fwprof"]


@pytest.mark.parametrize("mount", ["/mnt/z", "/cygdrive/z", "/z"])
def test_sources_are_found_on_the_drive_that_another_system_mounted(mount):
    renaming = f"-ffile-prefix-map={FIRMWARE}={mount}{FIRMWARE}"
    on_linux("run", build_firmware("gate.c", flags=[renaming]), "--machine=mps2-an385", "--exact")
    assert "state * 31" in fwprof("annotate", "checksum", "--source-only").stdout


def test_one_file_is_known_under_two_spellings():
    shutil.copy(STREAM[0], "app.elf")
    assert "ELF" in fwprof("import", "app.elf", STREAM[1], "-o", ".\\APP.ELF", status=2).stderr
    assert Path("app.elf").read_bytes() == STREAM[0].read_bytes()


def test_redirected_streams_carry_bytes_and_wildcards_are_expanded():
    shutil.copy(STREAM[0], "app.elf")
    shutil.copy(STREAM[1], "stream.bin")
    on_linux("import", *STREAM, "-o", "linux.fwprof")
    exe = to_windows(WINDOWS_BUILD / "fwprof.exe")
    Path("try.bat").write_text(f"""@echo off
        {exe} import app.elf - -o - < stream.bin | {exe} export - --format folded -o - > folded
        {exe} import app.elf stream.bin -o NUL && {exe} import app.elf stream.bin -o b.fwprof
        {exe} report --json *.fwprof > sum.json
        """)
    output_of("wine", "cmd", "/c", "try.bat")
    assert Path("folded").read_bytes() == STREAM[1].with_suffix(".folded").read_bytes()
    assert f'"total": {2 * report("linux.fwprof")["total"]},' in Path("sum.json").read_text()
    assert not Path("NUL").exists()


def test_a_slow_pipe_is_flushed_and_its_capture_keeps_its_name():
    elf = workload()
    line = f"{symbol_address(elf, 'sixty'):#x}\n"
    command = f"{to_windows(WINDOWS_BUILD / 'fwprof.exe')} import {elf} - --format addresses"
    with Process("wine", WINDOWS_BUILD / "feeder.exe", command, stdin=subprocess.PIPE) as feeder:
        print(line * 20, end="", file=feeder.stdin, flush=True)
        wait_until(lambda: Path("profile.fwprof").exists() and report()["total"] == 20, "a flush")
        assert "another fwprof is writing" in fwprof("import", *STREAM, status=1).stderr
        feeder.communicate(line * 100000)
        assert feeder.returncode == 0
    assert column(report()) == {"sixty": 100020} and os.listdir() == ["profile.fwprof"]


@contextmanager
def held_open(name, sharing):
    Path(name).write_text("earlier")
    with Process("wine", WINDOWS_BUILD / "holder.exe", name, sharing,
                 stdin=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == "holding\n"
        yield
        assert holder.communicate()[0] == "earlier"


def test_an_open_file_is_replaced_and_its_reader_keeps_the_earlier_one():
    with held_open("out.csv", "all"):
        fwprof("export", FIXTURES / "capture-v1-timed.fwprof", "--format", "csv", "-o", "out.csv")
        assert "checksum" in Path("out.csv").read_text()
    assert os.listdir() == ["out.csv"]


def test_a_file_that_may_not_be_replaced_stays_and_no_capture_is_lost():
    with held_open("held", "reading"):
        message = fwprof("import", *STREAM, "-o", "held").stderr
        assert "holds it open, so this capture is in held.1" in message
        result = fwprof("export", "held.1", "--format", "csv", "-o", "held", status=1)
        assert "cannot write held: Another program has it open" in result.stderr
    assert report("held.1")["total"] > 0 and sorted(os.listdir()) == ["held", "held.1"]


@contextmanager
def as_com_port(number, device):
    link = PREFIX / "dosdevices" / f"com{number}"
    link.unlink(missing_ok=True)
    link.symlink_to(device)
    try:
        yield f"COM{number}"
    finally:
        link.unlink()


def test_a_com_port_carries_the_stream_until_it_is_unplugged():
    elf = build_firmware("gate.c", profile="sample", options=["--transport", "uart"],
                         flags=["-DEXTRA_PERCENT=1000000"])
    with Process(*qemu_command("mps2-an385", elf, "pty")) as qemu:
        device = re.search(r"/dev/pts/\d+", qemu.stdout.readline())[0]
        with as_com_port(12, device) as port, fwprof_in_background(
                "record", elf, "--serial", port, "--baud", 57600) as recorder:
            wait_until(lambda: recorder.poll() is not None or Path("profile.fwprof").exists()
                       and report()["total"] > 2000, "samples")
            assert recorder.poll() is None, recorder.stderr.read()
            assert output_of("stty", "-F", device, "speed") == "57600\n"
            qemu.kill()
            assert recorder.wait(120) == 1
            assert "lost the serial port COM12" in recorder.stderr.read()
    assert shares(report())["checksum"] == pytest.approx(0.75, abs=0.05)
    assert "there is no device COM13" in fwprof("record", elf, "--serial", "COM13", status=1).stderr


def test_the_console_shows_unicode_and_is_left_as_it_was():
    shutil.copy(FIXTURES / "capture-v1-stacks.fwprof", "profile.fwprof")
    with Tmux(columns=160) as tmux:
        tmux.enter(f"wine {WINDOWS_BUILD}/console.exe states "
                   f"'{to_windows(WINDOWS_BUILD / 'fwprof.exe')} report'; echo status $?")
        assert "±95%" in tmux.wait_for("status 0")
        assert "\x1b[36m██████████" in tmux.run("capture-pane", "-pe")
    before, after = Path("states").read_text().splitlines()
    assert before == after


def test_top_draws_takes_keys_and_ends_on_ctrl_c():
    with Chip(workload()) as chip, Tmux() as tmux:
        tmux.enter(f"{FWPROF} top {chip.elf} --dap {chip.dap_address} --interval 0.1; "
                   "echo status $?")
        tmux.wait_for(lambda screen: re.search(r"█ +sixty", screen) and
                      re.search(r"\d,\d\d\d samples", screen))
        assert "\x1b[" in tmux.run("capture-pane", "-pe")
        tmux.keys("s")
        tmux.wait_for("Saved")
        tmux.keys("C-c")
        tmux.wait_for("status 0")
        assert not chip.stats()["halted"]
    assert_workload_shares(report())
    assert report("--to", 1000)["total"] == report()["total"]


def test_the_zip_runs_where_it_is_unpacked():
    [archive] = WINDOWS_BUILD.glob("fwprof-*.zip")
    zipfile.ZipFile(archive).extractall(AWKWARD)
    folder = Path(AWKWARD, archive.stem)
    assert_package_is_whole(folder)
    needs = output_of("x86_64-w64-mingw32-objdump", "-p", *folder.glob("**/*.[ed][xl][el]"))
    assert set(re.findall(r"DLL Name: (\w+)", needs.lower(), re.I)) <= {
        "advapi32", "iphlpapi", "kernel32", "msvcrt", "user32", "userenv", "winmm", "ws2_32"}
    elf = build_firmware("gate.c")
    output_of("wine", folder / "bin" / "fwprof.exe", "run", elf, "--machine", "mps2-an385",
              "--exact")
    assert shares(report())["checksum"] == pytest.approx(0.75, abs=0.01)
