"""Importing from pipes and terminals, and outputs that are shared or are no plain file."""

import os
import pty
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.emulation import fwprof_in_background, run
from support.fwprof import FIXTURES, FWPROF, build_firmware, fwprof, report, wait_until, warnings
from support.image import symbol_address
from support.sim import workload
from support.swo import pc_packet


def pc():
    return symbol_address(workload(), "sixty")


def lines(count):
    return f"{pc():#x}\n".encode() * count


def total(path="profile.fwprof"):
    return Path(path).exists() and report(path)["total"]


def complaints(path="profile.fwprof"):
    return set(warnings(report(path))) - {"few-samples", "single-address"}


@contextmanager
def importing(*options):
    """Gives the process, and a function that feeds it."""
    with fwprof_in_background("import", workload(), "-", *options,
                              stdin=subprocess.PIPE) as process:
        yield process, lambda data: os.write(process.stdin.fileno(), data)


def finish(process):
    message = process.communicate(timeout=120)[1]
    assert process.returncode == 0, message
    return message


def import_file(count, *options, status=0):
    Path("pcs.txt").write_bytes(lines(count))
    return fwprof("import", workload(), "pcs.txt", *options, status=status).stderr


@pytest.mark.parametrize("options, number", [
    ([], signal.SIGINT), (["--format", "addresses"], signal.SIGTERM), ([], signal.SIGHUP)])
def test_a_slow_pipe_is_flushed_and_a_signal_ends_it(options, number):
    with importing("--rate", 10, *options) as (process, feed):
        feed(lines(20))
        wait_until(lambda: total() == 20, "the first flush")
        assert report()["seconds"] == 2
        feed(lines(3))
        wait_until(lambda: total() == 23, "another flush")
        feed(lines(2) + b"0x80")
        process.send_signal(number)
        assert process.wait(120) == 0
    assert total() == 25 and complaints() == {"import-stopped"}


def test_the_first_few_lines_of_a_pipe_do_not_make_times_into_counts():
    with importing() as (process, feed):
        for second in range(1, 13):
            feed(f"{second * 1000} {pc() + 2 * (second % 6):#x}\n".encode())
            if second == 5:
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(1.5)
        wait_until(total, "the first flush")
        finish(process)
    assert total() == 12


def test_slow_binary_input_is_flushed_too():
    with importing() as (process, feed):
        feed(b"".join(pc_packet(pc() + 2 * (i % 4)) for i in range(1000)))
        wait_until(total, "SWO samples")
        finish(process)
    assert total() == 1000

    elf = build_firmware("gate.c", profile="sample")
    run(elf, "--save-stream", "saved.bin", output="whole.fwprof")
    os.mkfifo("wire")
    with fwprof_in_background("import", elf, "wire", "-o", "piped") as process, \
            open("wire", "wb", buffering=0) as wire:
        wire.write(Path("saved.bin").read_bytes())
        wait_until(lambda: total("piped") == total("whole.fwprof"), "the stream's samples")
        process.terminate()
        finish(process)


def test_a_terminal_is_read_until_it_closes():
    master, slave = pty.openpty()
    with fwprof_in_background("import", workload(), os.ttyname(slave)) as process:
        os.write(master, lines(20))
        wait_until(lambda: total() == 20, "the first flush")
        os.close(master)
        finish(process)
    os.close(slave)
    assert total() == 20 and not complaints()


def test_a_signal_ends_the_wait_for_a_pipes_writer():
    os.mkfifo("wire")
    with fwprof_in_background("import", workload(), "wire") as process:
        folder = Path(f"/proc/{process.pid}/fd")
        wait_until(lambda: any(os.path.realpath(link) == os.path.realpath("wire")
                               for link in folder.iterdir()), "the pipe to be opened")
        process.terminate()
        assert process.wait(120) == 1 and "wire is empty" in process.stderr.read()
    assert os.listdir() == ["wire"]


@pytest.mark.parametrize("path, descriptor", [("/dev/stdout", 1), ("/dev/stderr", 2), ("link", 1),
                                              ("/dev/fd/3", 3), ("/proc/self/fd/3", 3)])
def test_a_descriptors_path_is_written_where_the_descriptor_stands(path, descriptor):
    import_file(2)
    os.symlink("/dev/stdout", "link")
    subprocess.run(["sh", "-ec", f"""{{ echo earlier >&{descriptor}
        "$0" export --format folded -o {path}; echo later >&{descriptor}; }} {descriptor}> log""",
                    FWPROF], check=True)
    assert [line for line in Path("log").read_text().splitlines() if "fwprof:" not in line] == [
        "earlier", "sixty 2", "later"]


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_a_capture_on_standard_output_is_whole_and_is_not_called_a_file(path):
    with open("sent", "wb") as sent, fwprof_in_background(
            "run", build_firmware("gate.c"), "--machine", "mps2-an385", "--exact", "--flat",
            "-o", path, stdout=sent) as process:
        message = finish(process)
    assert "to standard output" in message and "wrote" not in message
    assert os.listdir() == ["sent"] and total("sent") and not warnings(report("sent"))


def test_nothing_is_said_to_be_written_to_a_device():
    assert "wrote" not in import_file(1, "-o", "/dev/null")
    import_file(1)
    assert "wrote" not in fwprof("export", "--format", "csv", "-o", "/dev/null").stderr


def test_a_running_capture_keeps_its_name():
    with importing() as (process, feed):
        feed(lines(20))
        wait_until(total, "the first flush")
        assert "another fwprof is writing profile.fwprof" in import_file(1, status=1)
        import_file(1, "-o", "other")
        assert "another fwprof" in fwprof("export", "other", "--format", "csv", "-o",
                                          "profile.fwprof", status=1).stderr
        finish(process)
    assert total() == 20
    import_file(1)
    assert (total(), total("profile.fwprof.old")) == (1, 20)


def test_runs_that_start_together_each_keep_their_capture():
    import_file(1)
    for name in "abcd":
        os.mkfifo(name)
    processes = [fwprof_in_background("import", workload(), name) for name in "abcd"]
    # Each opens its output before its input.
    wires = [open(name, "wb") for name in "abcd"]
    for count, wire in enumerate(wires, 2):
        wire.write(lines(count))
        wire.close()
    for count, process in enumerate(processes, 2):
        message = finish(process)
        path = message.rpartition("fwprof: wrote ")[2].split()[0]
        assert total(path) == count
        assert ("another run wrote profile.fwprof" in message) == (path != "profile.fwprof")
    assert total("profile.fwprof.old") == 1


@pytest.mark.parametrize("replaced", [False, True])
def test_a_capture_that_is_deleted_while_it_runs_is_written_again(replaced):
    with importing() as (process, feed):
        feed(lines(20))
        wait_until(total, "the first flush")
        os.remove("profile.fwprof")
        if replaced:
            import_file(1)
        feed(lines(5))
        message = finish(process)
    path = "profile.fwprof.1" if replaced else "profile.fwprof"
    assert f"wrote {path} (" in message and total(path) == 25 and not complaints(path)
    assert total() == (1 if replaced else 25)


def test_the_input_is_not_lost_as_the_old_output():
    data = (FIXTURES / "stream-v1.bin").read_bytes()
    Path("out.old").write_bytes(data)
    Path("out").write_text("earlier")
    refusal = fwprof("import", FIXTURES / "stream-v1.elf", "out.old", "-o", "out", status=2)
    assert "out.old" in refusal.stderr and Path("out.old").read_bytes() == data
