"""`record --gdb` against QEMU's stub, and against what the protocol lets other servers do."""

import random
import re
import signal
import time
from pathlib import Path

import pytest

from support.fwprof import column, free_port, fwprof, report, shares, wait_until, warnings
from support.gdb_proxy import GdbProxy, packet, with_runs
from support.recording import (UNCAPPED, Recording, busy, guest_runs, qemu, qmp, record,
                               tcp_server)


@pytest.fixture
def stub():
    with qemu(busy()) as address:
        yield address


def assert_records(address, *arguments):
    result = record(busy(), "--gdb", address, "--samples", 40, "--stacks", *UNCAPPED, *arguments)
    assert result["total"] == 40
    assert shares(result)["shared"] > 0.7
    assert shares(result, "total")["main"] > 0.9
    wait_until(guest_runs, "the guest to run on")
    return result


def test_auto_warns_before_it_halts_and_of_the_bias_under_qemu(stub):
    text = fwprof("record", busy(), "--gdb", stub, "--samples", 20).stderr
    assert re.match("fwprof: warning: sampling by halting.*motor.*at most 10%", text)
    assert report()["method"] == "halt"
    assert "fwprof run" in warnings(report())["biased-halting"]
    assert guest_runs()


def test_pcsr_never_falls_back(stub):
    result = fwprof("record", busy(), "--gdb", stub, "--method", "pcsr", status=1)
    assert "cannot read the PC sample register while the core runs" in result.stderr
    assert guest_runs()
    assert not Path("profile.fwprof").exists()


def test_the_rate_is_capped_and_the_recorded_one_is_measured(stub):
    result = record(busy(), "--gdb", stub, "--rate", 40, "--duration", 0.5, *UNCAPPED)
    assert 0 < result["total"] <= 40 * result["seconds"] + 2
    assert result["seconds"] >= 0.5
    assert result["rate"] == pytest.approx(result["total"] / result["seconds"], rel=1e-3)


@pytest.mark.parametrize("paused, options, runs", [
    (True, [], False), (True, ["--leave", "running"], True), (False, ["--leave", "halted"], False)])
def test_the_guest_is_left_as_found_or_as_asked(paused, options, runs):
    with qemu(busy(), *["-S"] * paused) as address:
        result = record(busy(), "--gdb", address, "--samples", 50, *UNCAPPED, *options)
        assert "shared" in column(result)
        assert guest_runs() == runs


def test_only_a_known_server_is_trusted_to_keep_the_core_halted(stub):
    with Anonymous(stub) as proxy:
        result = fwprof("record", busy(), "--gdb", proxy.address, "--samples", 1, "--leave",
                        "halted")
    assert "halted again after it, though some GDB servers resume it" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_capture_well(stub, number):
    with Recording(busy(), "--gdb", stub) as recording:
        recording.finish(signal=number)
    assert report()["total"] > 0
    assert not [code for code in warnings(report()) if code.startswith("target")]
    assert guest_runs()


def test_a_stop_by_someone_else_is_not_resumed_over(stub):
    class Breakpoint(GdbProxy):
        def request(self, payload):
            if payload == b"c" and self.requests.count(b"c") == 10:
                return b"T05hwbreak:;"

    with Breakpoint(stub) as proxy:
        result = record(busy(), "--gdb", proxy.address, *UNCAPPED)
    assert result["total"] == 9
    assert "left halted" in warnings(result)["target-stopped"]
    assert not guest_runs()


def test_semihosting_through_the_server_is_served_and_an_exit_ends_the_capture():
    elf = busy("mps2-an385", "-DCHATTY=1000")
    with qemu(elf, "-S", "-semihosting-config", "enable=on,target=gdb") as address:
        result = fwprof("record", elf, "--gdb", address, *UNCAPPED)
    assert result.stdout == "line 1\nline 2\nline 3\n"
    assert "the firmware exited" in result.stderr
    assert "target-stopped" not in warnings(report())


def test_a_core_is_picked_by_number():
    elf = busy("virt-rv32")
    with qemu(elf, board="virt-rv32") as address:
        assert record(elf, "--gdb", address, "--core", 0, "--samples", 5)["total"] == 5
        assert "has no core 1" in fwprof("record", elf, "--gdb", address, "--core", 1,
                                         status=1).stderr
        wait_until(guest_runs, "the guest to run on")


class Anonymous(GdbProxy):
    """Does not own up to being QEMU."""

    def request(self, payload):
        return b"" if payload.startswith((b"qqemu", b"qRcmd")) else None


class Runs(Anonymous):
    def frame(self, payload):
        return packet(with_runs(payload))


class Escapes(Anonymous):
    def reply(self, payload):
        if self.requests and self.requests[-1].startswith(b"qXfer"):
            return [re.sub(rb'[<"p]', lambda byte: b"}%c" % (byte[0][0] ^ 0x20), payload)]
        return [payload]


class NoisyLine(Anonymous):
    """Spoils some packets each way, and puts junk and notifications between them."""

    chance = random.Random(1)
    rejected = False

    def accepts(self, payload):
        self.rejected = not self.rejected and self.chance.random() < 0.2
        return not self.rejected

    def frame(self, payload):
        framed = packet(payload)
        if self.chance.random() < 0.2 and self.requests:
            framed = framed[:1] + b"z" + framed[1:]
        return b"\0junk%Stop:T05#99" + framed


class NoAcks(Anonymous):
    def request(self, payload):
        if payload == b"QStartNoAckMode":
            self.acks = False
            return b"OK"
        return super().request(payload)

    def reply(self, payload):
        return [payload.replace(b"PacketSize", b"QStartNoAckMode+;PacketSize")]


class Minimal(Anonymous):
    """Has no qSupported and so no target.xml, gives short reads, and stops with a plain SIGTRAP."""

    def request(self, payload):
        return b"" if payload.startswith(b"q") else None

    def reply(self, payload):
        if payload.startswith(b"T"):
            return [b"S05"]
        return [payload[:200] if self.requests[-1].startswith(b"m") else payload]


class ShortList(Anonymous):
    """Leaves all but the first registers to be asked for singly."""

    def reply(self, payload):
        return [b"xxxxxxxx" + payload[8:32] if self.requests[-1:] == [b"g"] else payload]


@pytest.mark.parametrize("server", [Runs, Escapes, NoisyLine, NoAcks, Minimal, ShortList])
def test_what_the_protocol_allows(stub, server):
    with server(stub) as proxy:
        assert "biased-halting" not in warnings(assert_records(proxy.address))


@pytest.mark.parametrize("keeps_spare", [False, True])
def test_an_interrupt_that_gets_no_answer_is_sent_again(stub, keeps_spare):
    """pyOCD drops one that comes too soon. A server that was only slow may keep the second."""
    class Deaf(Anonymous):
        interrupts = 0

        def interrupts_the_stub(self):
            self.interrupts += 1
            return self.interrupts != 3

        def request(self, payload):
            if keeps_spare and payload == b"c" and self.requests.count(b"c") == 4:
                return b"T02"
            return super().request(payload)

    with Deaf(stub) as proxy:
        result = record(busy(), "--gdb", proxy.address, "--samples", 6, "--rate", 30, *UNCAPPED)
    assert result["total"] == 6
    assert "target-stopped" not in warnings(result)
    wait_until(guest_runs, "the guest to run on")


def test_console_packets_reach_the_user(stub):
    class Talkative(Anonymous):
        def reply(self, payload):
            talks = payload.startswith(b"T") and b"c" in self.requests
            return [b"O" + b"tick\n".hex().encode()] * talks + [payload]

    with Talkative(stub) as proxy:
        result = fwprof("record", busy(), "--gdb", proxy.address, "--samples", 3)
    assert result.stdout == "tick\n" * 3


class BlackMagic(Anonymous):
    """Has no target until it has scanned and attached."""

    def request(self, payload):
        scan = b"qRcmd," + b"swdp_scan".hex().encode()
        attached = scan in self.requests and b"vAttach;1" in self.requests
        if payload == scan:
            self.send(b"O" + b" 1  STM32F1\n".hex().encode())
        if payload in (scan, b"!"):
            return b"OK"
        if payload.startswith(b"vAttach"):
            return b"T05" if attached else b"E01"
        if not attached and payload in (b"?", b"c"):
            return b"W00"
        return super().request(payload)

    def reply(self, payload):
        return [payload] if self.requests else []


def test_a_probe_on_a_serial_port(stub):
    with BlackMagic(stub, serial=True) as proxy:
        def failure(*arguments):
            return fwprof("record", busy(), "--gdb", proxy.address, *arguments, status=1).stderr

        assert "needs --monitor swdp_scan --attach 1" in failure()
        assert "cannot attach to target 1" in failure("--attach", 1)
        assert "refused the monitor command 'frob'" in failure("--monitor", "frob")
        assert_records(proxy.address, "--monitor", "swdp_scan", "--attach", 1)
    assert proxy.requests[-1] == b"D"


@pytest.mark.parametrize("way, message", [
    ("silent", "did not stop the core within 4 s"), ("garbled", "garbled packets"),
    ("cut", "closed the connection"), ("error", "request for the registers with 'E01'")])
def test_a_failure_in_mid_capture_keeps_the_samples(stub, way, message):
    class Failing(Anonymous):
        def fails(self):
            return self.requests.count(b"g") >= 20 and self.requests[-1] != b"g"

        def request(self, payload):
            if way == "error" and self.requests.count(b"g") > 20 and payload == b"g":
                return b"E01"
            return super().request(payload)

        def frame(self, payload):
            if not self.fails() or way == "error":
                return packet(payload)
            if way == "cut":
                raise ConnectionError
            self.last_sent = b"$garbage#00"
            return b"" if way == "silent" else self.last_sent

    with Failing(stub) as proxy:
        result = fwprof("record", busy(), "--gdb", proxy.address, *UNCAPPED, status=1, timeout=30)
    assert message in result.stderr
    assert report()["total"] == 20
    if way != "cut":
        wait_until(guest_runs, "the guest to run on")


def test_a_server_that_is_killed_ends_the_capture(stub):
    with Recording(busy(), "--gdb", stub) as recording:
        try:
            qmp("quit")
        except (StopIteration, ConnectionError):
            pass
        recording.communicate(timeout=30)
    assert report()["total"] > 0


def babble(connection):
    while True:
        connection.sendall(b"HTTP/1.1 400 Bad Request\r\n")
        time.sleep(0.01)


@pytest.mark.parametrize("link, serve, message", [
    ("--gdb", babble, "sent no answer within 4 s"),
    ("--gdb", lambda connection: connection.recv(99), "one GDB at a time"),
    ("--openocd", babble, "check that this is the Tcl port"),
    ("--openocd", lambda connection: connection.makefile("rb").read(), "sent no answer within 4 s"),
])
def test_the_wrong_kind_of_server(link, serve, message):
    with tcp_server(serve) as address:
        assert message in fwprof("record", busy(), link, address, status=1, timeout=30).stderr


@pytest.mark.parametrize("link", ["--gdb", "--openocd"])
def test_a_refused_connection_harms_no_file(link):
    Path("profile.fwprof").write_text("earlier")
    result = fwprof("record", busy(), link, f"127.0.0.1:{free_port()}", status=1)
    assert "Connection refused; check the address" in result.stderr
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


@pytest.mark.parametrize("arguments, message", [
    ("", "name a link"),
    ("--gdb A --openocd B", "only one link"),
    ("--openocd A --monitor reset", "--monitor works only with --gdb"),
    ("--gdb A --ap 1", "--ap works only with --dap"),
    ("--tcp A --stacks", "--stacks needs a debugger"),
    ("--tcp A --core 1", "`fwprof report --core N` then shows one"),
    ("--tcp A --method halt", "--method halt needs a debugger"),
    ("--gdb A --max-stopped 101", "at most 100"),
    ("--gdb A --core 256", "at most 255"),
    ("--openocd A", "is no address"),
])
def test_wrong_usage(arguments, message):
    assert message in fwprof("record", busy(), *arguments.split(), status=2).stderr
