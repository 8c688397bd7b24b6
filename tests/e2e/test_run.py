"""`fwprof run`: the guest's output and fate, limits, and what it says when it cannot run."""

import os
import pty
import shutil
import signal
from pathlib import Path

import pytest

from support.emulation import exact, fwprof_in_background, qemu_that_hides, run
from support.fwprof import (BUILD, FWPROF, build_firmware, column, fwprof, report, shares,
                            wait_until, warnings)


def mood(name, **keywords):
    return build_firmware("exact/moods.c", flags=[f"-D{name}"], **keywords)


def is_running(process_id):
    try:
        return ") Z" not in Path(f"/proc/{process_id}/stat").read_text()
    except OSError:
        return False


def test_the_guest_keeps_its_output_and_its_files_and_no_other_file_is_left():
    Path("in.txt").write_text("a line\n")
    result = run(mood("COPY", profile="sample"))
    assert result.stdout == "to output\n"
    assert result.stderr.startswith("to errors\n") and "qemu" not in result.stderr
    assert Path("out.txt").read_text() == "a line\n"
    assert sorted(os.listdir()) == ["in.txt", "out.txt", "profile.fwprof"]
    assert shares(report())["busy"] > 0.9


@pytest.mark.parametrize("board", ["mps2-an385", "ppce500"])
def test_a_saved_stream_imports_to_the_same_profile(board):
    elf = build_firmware("exact/flow.c", board=board, profile="sample", options=["--rate", 20000])
    assert run(elf, "--save-stream", "raw", board=board).stdout == ""
    fwprof("import", elf, "raw", "-o", "imported.fwprof")
    assert column(report("imported.fwprof")) == column(report())
    assert shares(report())["work"] > 0.7


@pytest.mark.parametrize("name, words", [
    ("FAIL", "exit status 3"), ("FAULT", "exit status 70"), ("LOCK_UP", "locked up in main")])
def test_a_failing_guest_is_reported_and_its_profile_kept(name, words):
    assert words in run(mood(name), "--exact", status=1).stderr
    assert column(report(), "calls")["busy"] == 1
    assert os.listdir() == ["profile.fwprof"]


def test_a_failure_shows_where_qemu_drops_the_exit_status():
    Path("fail.c").write_text("int main(void) { return 7; }\n")
    elf = build_firmware(Path("fail.c").resolve(), board="mcf5208evb")
    assert "exit status 7" in run(elf, "--exact", board="mcf5208evb", status=1).stderr


def test_a_hanging_guest_is_ended_and_reported():
    slow = ["--", "-icount", "shift=10"]
    assert "hangs in stuck" in run(mood("HANG"), "--exact", *slow, status=1).stderr
    assert shares(report())["stuck"] > 0.9
    assert "hangs in stuck" in run(mood("HANG", profile="sample", options=["--rate", 100]), *slow,
                                   status=1).stderr
    assert "stuck" in warnings(exact(mood("HANG"), "--duration", 0.05))["guest-hangs"]


def test_a_guest_that_never_wakes_is_noticed_and_timed_out():
    result = run(mood("SLEEP"), "--exact", "--timeout", 6, status=1)
    assert "may hang: it has been asleep in main" in result.stderr
    assert "did not exit before the --timeout" in result.stderr


def test_a_guest_that_runs_nothing_still_reaches_its_duration():
    result = run(mood("PLAIN"), "--exact", "--duration", 1, "--", "-S", status=1)
    assert "has run no instructions" in result.stderr


def test_duration_holds_when_qemu_skips_the_sleep():
    run(mood("DOZE", profile="sample", options=["--rate", 1000]), "--duration", 1, "--", "-icount",
        "shift=5,sleep=off")
    assert report()["seconds"] == pytest.approx(1, abs=0.002)


def test_duration_is_the_guests_time():
    assert exact(mood("FOREVER"), "--duration", 0.1)["total"] == 3_125_000
    assert exact(mood("FOREVER"), "--duration", 0.1, "--", "-icount", "shift=8")["total"] == 390_625
    run(mood("FOREVER", profile="sample"), "--duration", 0.3)
    assert report()["seconds"] == pytest.approx(0.3, abs=0.0002)


@pytest.mark.parametrize("name", ["DOZE", "SLEEP"])
def test_duration_counts_sleep(name):
    result = exact(mood(name), "--duration", 0.5)
    assert result["seconds"] == pytest.approx(0.5, abs=0.005)
    assert result["total"] < 110_000


@pytest.mark.parametrize("options", [[], ["--exact"]])
def test_ctrl_c_ends_a_run_well_and_a_terminal_shows_progress(options):
    elf = mood("FOREVER", profile="sample")
    terminal, far_end = pty.openpty()
    with fwprof_in_background("run", elf, "--machine", "mps2-an385", *options, stderr=far_end,
                              env={**os.environ, "TERM": "xterm"}) as child:
        wait_until(Path("profile.fwprof").exists, "the first flush")
        child.send_signal(signal.SIGINT)
        assert child.wait(120) == 0
    shown = os.read(terminal, 65536).decode()
    os.close(terminal)
    os.close(far_end)
    assert "Ctrl-C ends it" in shown and "signal" not in shown
    assert shares(report())["busy"] > 0.9 and not warnings(report()).keys() & {"truncated"}


def test_qemu_does_not_outlive_fwprof():
    with fwprof_in_background("run", mood("SLEEP"), "--machine", "mps2-an385", "--exact", "--",
                              "-pidfile", "qemu.pid") as child:
        assert child.stdout.readline() == "to output\n"
        qemu = int(Path("qemu.pid").read_text())
        assert is_running(qemu)
    wait_until(lambda: not is_running(qemu), "QEMU to end")


def test_a_qemu_that_is_told_to_quit_is_no_firmware_that_exited():
    with fwprof_in_background("run", mood("FOREVER"), "--machine", "mps2-an385", "--exact", "--",
                              "-pidfile", "qemu.pid") as child:
        wait_until(Path("profile.fwprof").exists, "the first flush")
        os.kill(int(Path("qemu.pid").read_text()), signal.SIGTERM)
        assert child.wait(120) == 1
    assert report()["ending"] == "error"
    assert "another process ended qemu-system-arm" in warnings(report())["ended-early"]


def test_any_of_qemus_machines_will_do():
    assert column(exact(mood("PLAIN"), board="mps2-an500"), "calls")["busy"] == 1


def test_an_awkward_path_reaches_qemu_whole():
    elf = shutil.copy(build_firmware("exact/flow.c", board="r2d"), "a, b=c.elf")
    assert column(exact(elf, board="r2d"), "calls")["main"] == 1


@pytest.mark.parametrize("options, status, words", [
    (["--machine", "mps2-an385"], 1, "has no fwprof runtime"),
    (["--exact"], 2, "--machine"),
    (["--machine", "mps2-an385", "--flat"], 2, "--flat goes with --exact"),
    (["--machine", "malta", "--exact"], 1, "has no machine malta"),
    (["--machine", "mps2-an385", "--exact", "--", "-nonsense"], 1, "could not start"),
    (["--machine", "mps2-an385", "--exact", "--qemu", "./absent"], 1, "cannot find ./absent"),
    (["--machine", "mps2-an385", "--exact", "-o", "absent/file"], 1, "absent/file"),
    (["--machine", "mps2-an385", "--exact", "--save-stream", "absent/raw"], 1, "absent/raw"),
    (["--machine", "mps2-an385", "--exact", "--save-stream", "a", "-o", "a"], 2, "capture file"),
])
def test_what_cannot_run_says_why_and_leaves_nothing(options, status, words):
    result = fwprof("run", mood("PLAIN"), *options, status=status)
    assert words in result.stderr
    assert result.stdout == "" and os.listdir() == []


def test_the_elf_is_not_overwritten_by_the_stream():
    elf = shutil.copy(mood("PLAIN", profile="sample"), "app.elf")
    assert "is the ELF itself" in run(elf, "--save-stream", elf, status=2).stderr


def test_a_missing_qemu_is_named():
    result = run(mood("PLAIN"), "--exact", status=1, env={**os.environ, "PATH": "/nonexistent"})
    assert "cannot find qemu-system-arm; install QEMU" in result.stderr


def test_tables_that_were_never_sent_are_explained():
    elf = build_firmware("exact/flow.c", profile="calls", options=["--keep"])
    assert "`fwprof fetch` reads them" in run(elf, "--duration", 0.01, status=1).stderr


@pytest.mark.parametrize("flags, words", [
    ([], "it never called fwprof_start"), (["-DSTART"], "its timer never fires on mps2-an385")])
def test_a_runtime_that_sends_nothing_is_explained(flags, words):
    result = run(build_firmware("exact/silent.c", options=["--runtime"], flags=flags), status=1)
    assert words in result.stderr and "--exact" in result.stderr


@pytest.mark.parametrize("board", ["mps2-an385", "microbit", "virt-rv64", "malta"])
def test_rtt_is_read(board):
    elf = build_firmware("exact/flow.c", board=board, profile="sample",
                         options=["--rate", 20000, "--transport", "rtt"])
    run(elf, "--save-stream", "raw", board=board)
    result = report()
    assert shares(result)["work"] > 0.6 and not any(result["losses"].values())
    fwprof("import", elf, "raw", "-o", "imported.fwprof")
    assert column(report("imported.fwprof")) == column(result)


def test_rtt_is_left_to_firmware_that_empties_it():
    result = run(mood("RELAY", profile="sample", options=["--transport", "rtt"]), "--duration", 0.3)
    assert result.stdout == "to output\n"
    assert report()["seconds"] == pytest.approx(0.3, abs=0.0002)
    assert not any(report()["losses"].values())


def test_rtt_that_a_qemu_cannot_give_is_explained():
    elf = mood("PLAIN", profile="sample", options=["--transport", "rtt"])
    assert run(elf).stdout == "to output\n"
    result = run(elf, "--qemu", qemu_that_hides("cpu_memory_rw_debug"), status=1)
    assert result.stdout == "to output\n" and "lets no plugin read memory" in result.stderr


def test_a_qemu_without_plugins_still_samples():
    Path("qemu").write_text('#!/bin/sh\ncase "$*" in *-plugin*)\n'
                            '    echo "qemu: -plugin: invalid option" >&2; exit 1;;\nesac\n'
                            'exec qemu-system-arm "$@"\n')
    Path("qemu").chmod(0o755)
    elf = mood("PLAIN", profile="sample")
    assert "--enable-plugins" in run(elf, "--qemu", "./qemu", "--exact", status=1).stderr
    run(elf, "--qemu", "./qemu")
    assert shares(report())["busy"] > 0.8


def test_the_plugin_is_found_where_it_is_installed():
    for folder in ["x,y/bin", "x,y/lib/fwprof"]:
        Path(folder).mkdir(parents=True)
    program = shutil.copy(FWPROF, "x,y/bin")
    arguments = ["run", mood("PLAIN"), "--machine", "mps2-an385", "--exact"]
    assert "cannot find the QEMU plugin" in fwprof(*arguments, executable=program, status=1).stderr
    shutil.copy(BUILD / "fwprof-qemu.so", "x,y/lib/fwprof")
    fwprof(*arguments, executable=program)
