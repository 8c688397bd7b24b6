"""How a capture ended is stored in it, and every reader shows a bad ending."""

import gzip
import signal
import time
from pathlib import Path

import pytest

from support.capture_file import flat
from support.fwprof import FIXTURES, fwprof, report, warnings
from support.image import symbol_address
from support.recording import Recording, record, tcp_server
from support.sim import Chip, workload
from support.stream import encode, join
from support.swo import pc_packet

ELF = FIXTURES / "stream-v1.elf"
PC = symbol_address(ELF, "major")
FRAMES = encode([[PC]] * 2000, symbol_address(ELF, "fwprof_encode"))
WIRES = {"stream": join(FRAMES[:-1]), "swo": pc_packet(PC) * 2000}


def send_and_stay(data):
    def serve(connection):
        connection.sendall(data)
        connection.recv(1)
    return serve


def assert_every_reader_says(heading, cause):
    assert f"Ended badly: {heading}" in fwprof("report").stdout
    for command in (["report"], ["annotate", "major"], ["diff", "profile.fwprof", "profile.fwprof"],
                    *(["export", "--format", name, "-o", name]
                      for name in ["html", "pprof", "callgrind", "folded", "gmon", "csv"])):
        assert cause in fwprof(*command).stderr, command
    assert heading in Path("html").read_text() and cause in Path("html").read_text()
    assert cause in Path("callgrind").read_text()
    assert cause.encode() in gzip.decompress(Path("pprof").read_bytes())


@pytest.mark.parametrize("method", WIRES)
def test_a_dead_link_is_stored(method):
    with tcp_server(lambda connection: connection.sendall(WIRES[method])) as address:
        printed = fwprof("record", ELF, "--tcp", address, "--method", method, status=1).stderr
    assert "ended early" not in printed
    assert (report()["ending"], report()["total"]) == ("link-lost", 2000)
    assert address in warnings(report())["ended-early"]
    assert_every_reader_says("the link was lost", "the capture ended early")


@pytest.mark.parametrize("method, seconds", [("stream", 6), ("swo", 4)])
def test_a_wire_that_goes_silent_is_stored(method, seconds):
    with tcp_server(send_and_stay(WIRES[method])) as address:
        fwprof("record", ELF, "--tcp", address, "--method", method, "--duration", seconds)
    assert report()["ending"] == "silent" and "went-silent" in warnings(report())
    assert_every_reader_says("the samples stopped coming", " stopped ")


def test_a_pin_that_comes_back_is_told_of_and_ends_well():
    def serve(connection):
        connection.sendall(WIRES["swo"])
        time.sleep(4)
        send_and_stay(WIRES["swo"])(connection)

    with tcp_server(serve) as address:
        result = record(ELF, "--tcp", address, "--method", "swo", "--samples", 4000)
    assert result["ending"] == "samples" and "for a time" in warnings(result)["went-silent"]


def test_good_endings_are_named_and_not_warned_of():
    with Chip(workload()) as chip:
        link = [chip.elf, "--dap", chip.dap_address]
        assert record(*link, "--samples", 200)["ending"] == "samples"
        assert record(*link, "--duration", 0.5)["ending"] == "duration"
        with Recording(*link) as recording:
            assert report()["ending"] == "unfinished"
            recording.finish(signal=signal.SIGINT)
    assert report()["ending"] == "interrupted" and "Ended badly" not in fwprof("report").stdout
    fwprof("import", ELF, FIXTURES / "stream-v1.bin")
    assert report()["ending"] == "finished"
    assert report(FIXTURES / "capture-v1-stacks.fwprof")["ending"] is None


def test_an_unplugged_probe_is_stored():
    with Chip(workload()) as chip, Recording(chip.elf, "--dap", chip.dap_address) as recording:
        chip.kill()
        recording.finish(status=1)
    assert report()["ending"] == "link-lost"


def test_a_merge_keeps_the_bad_ending():
    good = flat({"work": 500}).save("good.fwprof")
    Path("cut.fwprof").write_bytes(Path(good).read_bytes()[:-5])
    assert report(good, "cut.fwprof", good)["ending"] == "unfinished"
