"""Streams that a terminal, telnet or a text-mode file has changed on the way."""

import os
import pty
import random
import termios
import tty
from collections import Counter
from pathlib import Path

import pytest

from support.fwprof import FIXTURES, by_address, fwprof, report, warnings
from support.image import symbol_address
from support.stream import encode, join

ELF = FIXTURES / "stream-v1.elf"
RUNTIME = symbol_address(ELF, "fwprof_encode")


def run_in(*pages, frame_words=61):
    """A stream with 3,000 samples in each 256-byte page in turn, and its count by address."""
    chance = random.Random(1)
    pcs = [0x08000000 + (page << 8) + 2 * chance.randrange(128)
           for page in pages for _ in range(3000)]
    return join(encode([[pc] for pc in pcs], RUNTIME, frame_words)), Counter(pcs)


def imported(data, status=0):
    Path("input.bin").write_bytes(data)
    return fwprof("import", ELF, "input.bin", status=status)


def through_terminal(data, input_flags):
    """What the kernel's own line discipline makes of the bytes."""
    wire, terminal = pty.openpty()
    tty.setraw(terminal)
    settings = termios.tcgetattr(terminal)
    settings[0] = input_flags
    termios.tcsetattr(terminal, termios.TCSANOW, settings)
    end, passed = b"<end of piece>", b""
    for at in range(0, len(data), 1024):
        os.write(wire, data[at:at + 1024] + end)
        while not passed.endswith(end):
            passed += os.read(terminal, 4096)
        passed = passed.removesuffix(end)
    os.close(wire)
    os.close(terminal)
    return passed


@pytest.mark.parametrize("frame_words", [10, 13, 255])
@pytest.mark.parametrize("translate, words", [
    (lambda data: data.replace(b"\n", b"\r\n"), "turns LF into CR LF"),
    (lambda data: data.replace(b"\n", b"\r\r\n"), "twice over"),
    (lambda data: data.replace(b"\r", b"\r\n"), "turns CR into CR LF"),
    (lambda data: data.replace(b"\xff", b"\xff\xff").replace(b"\r", b"\r\0"), "telnet"),
], ids=["lf", "twice", "cr", "telnet"])
def test_added_bytes_are_taken_out_again(translate, words, frame_words):
    data, counts = run_in(0x02, 0x0A, 0x0D, 0xFF, frame_words=frame_words)
    imported(translate(data))
    assert by_address() == counts
    result = report()
    assert not any(result["losses"].values())
    said = warnings(result)["translated-stream"]
    assert words in said and "undone" in said and "biased" not in said


@pytest.mark.parametrize("flags, page, words", [
    (termios.ICRNL, 0x0D, "turns CR into LF"),
    (termios.INLCR, 0x0A, "turns LF into CR"),
    (termios.IGNCR, 0x0D, "strips CR"),
    (termios.IXON, 0x11, "XON and XOFF"),
    (termios.IXON, 0x13, "XON and XOFF"),
], ids=["icrnl", "inlcr", "igncr", "xon", "xoff"])
def test_lost_bytes_are_named_and_the_bias_is_told(flags, page, words):
    data, counts = run_in(0x02, page, 0x04)
    imported(through_terminal(data, flags))
    found = by_address()
    assert all(count <= counts[address] for address, count in found.items())
    assert sum(found.values()) < 6200
    said = warnings(report())["translated-stream"]
    assert words in said and "biased" in said and "if so" not in said


@pytest.mark.parametrize("frame_words", [17, 61])
def test_a_frame_that_lost_one_byte_is_mended(frame_words):
    frames = encode([[0x08000200]] * (frame_words * 60), RUNTIME, frame_words)
    pieces = list(map(bytes, frames))
    hit = next(at for at, piece in enumerate(pieces) if sum(map(piece.count, b"\x11\x13")) == 1)
    pieces[hit] = pieces[hit].translate(None, b"\x11\x13")
    imported(b"".join(pieces))
    assert by_address() == {0x08000200: frame_words * 60}


def test_damage_of_no_known_kind_is_called_biased():
    imported(run_in(0x02, 0x1A, 0x04)[0].replace(b"\x1a", b"^Z"))
    assert "the shares are biased" in warnings(report())["damaged-stream"]


def test_headers_that_die_by_their_content_are_not_called_absent():
    data = run_in(0x02, 0x03)[0].replace((1000000).to_bytes(4, "little"), b"    ")
    assert "none of the stream's headers came whole" in imported(data, status=1).stderr


def test_stripped_zeros_are_named():
    error = imported(run_in(0x02)[0].replace(b"\0", b""), status=1).stderr
    assert "strips NULs" in error


def test_noise_is_not_called_a_translation():
    data = bytearray(run_in(0x02, 0x0A, 0x0D, 0x11)[0])
    chance = random.Random(2)
    for _ in range(40):
        del data[chance.randrange(200, len(data))]
    imported(data)
    assert set(warnings(report())) & {"damaged-stream", "translated-stream"} == {"damaged-stream"}
