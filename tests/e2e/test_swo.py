"""SWO: decoding saved bytes, and live captures from the simulated chip."""

import os
import random
import socket
import subprocess
import threading
import tty
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support.fwprof import (FWPROF, SHARED_DATA, column, free_port, fwprof, report, wait_until,
                            warnings)
from support.image import symbol_address
from support.sim import (Chip, OpenOcd, assert_shares, assert_workload_shares, usb_environment,
                         workload)
from support.swo import (DEMCR, DWT_CTRL, ITM_TCR, OVERFLOW, SLEEP, TPIU_ACPR, TPIU_FFCR, TPIU_SPPR,
                         frames, other_packet, pc_packet, sigrok_samples, start_tracing)

REAL_CAPTURE = SHARED_DATA / "stm32f105-swo.bin"
FAST = 10_000_000  # Cycles in a second of wall time.

needs_real_capture = pytest.mark.skipif(not REAL_CAPTURE.exists(),
                                        reason="the capture from a real chip is not at hand")


def by_address():
    result = report("--by", "address")
    return Counter({int(name, 16) if name.startswith("0x") else name: count
                    for name, count in column(result).items()}), result


def imported(data, *options):
    Path("swo.bin").write_bytes(data)
    fwprof("import", workload(), "swo.bin", *options)
    return by_address()


def code_addresses():
    return [symbol_address(workload(), name) + offset for name in ("sixty", "thirty", "ten")
            for offset in (0, 2, 4, 6)]


def traffic(chance, count, extras=True):
    """ITM bytes, the samples in them, and the number of overflows."""
    data, samples, overflows = bytearray(), Counter(), 0
    for sample in chance.choices([*code_addresses(), "[sleep]"], k=count):
        data += SLEEP if sample == "[sleep]" else pc_packet(sample)
        samples[sample] += 1
        if extras and chance.random() < 0.3:
            data += other_packet(chance)
        if chance.random() < 0.02:
            data += OVERFLOW
            overflows += 1
    return bytes(data), samples, overflows


def beside_other_trace(chance, data, stream):
    tagged = []
    for byte in data:
        tagged.append((stream, byte))
        if chance.random() < 0.05:
            tagged += [(stream + 1, other) for other in chance.randbytes(chance.randrange(1, 9))]
    return tagged


@needs_real_capture
def test_the_capture_from_a_real_chip_decodes_exactly():
    lines = REAL_CAPTURE.with_suffix(".expected").read_text().splitlines()
    expected = {int(address, 16): int(count) for address, count in map(str.split, lines)}
    found, result = imported(REAL_CAPTURE.read_bytes())
    assert found == expected
    assert (result["method"], result["total"], result["losses"]["gaps"]) == ("swo", 393, 14)
    assert "overflowed 14 times" in warnings(result)["swo-overflow"]
    assert "swo-damaged" not in warnings(result)

    # sigrok-cli passes over one well-formed packet.
    assert found - sigrok_samples(REAL_CAPTURE.read_bytes(), framed=True) == {0x080002f6: 1}


@needs_real_capture
@pytest.mark.parametrize("cut", [1, 8, 1003])
def test_the_real_capture_may_start_in_mid_frame(cut):
    whole, _ = imported(REAL_CAPTURE.read_bytes())
    found, _ = imported(REAL_CAPTURE.read_bytes()[cut:])
    assert not found - whole
    assert sum(found.values()) >= 393 - (cut + 160) // 5


@pytest.mark.parametrize("seed", range(9))
def test_any_traffic_decodes_exactly(seed):
    chance = random.Random(seed)
    data, samples, overflows = traffic(chance, 1500)
    if seed % 3:
        stream = chance.choice([1, 2, 0x30])
        data = frames(beside_other_trace(chance, data, stream), chance, sync_every=seed % 3 * 7 - 7)
        data = bytes(chance.randrange(16)) + data
    found, result = imported(data)
    assert found == samples
    assert result["losses"]["gaps"] == overflows


@pytest.mark.parametrize("framed", [False, True])
def test_sigrok_reads_the_same_samples(framed):
    """There are no sleep packets, on which its decoder fails."""
    addresses = random.Random(1).choices(code_addresses(), k=150)
    data = b"".join(map(pc_packet, addresses))
    if framed:
        data = frames([(1, byte) for byte in data])
    assert imported(data)[0] == Counter(addresses) == sigrok_samples(data, framed)


@pytest.mark.parametrize("framed", [False, True])
def test_lost_bytes_cost_few_samples_and_are_reported(framed):
    chance = random.Random(7)
    data, samples, _ = traffic(chance, 8000, extras=False)
    data = bytearray(frames([(1, byte) for byte in data]) if framed else data)
    for at in range(35000, 0, -5000):
        del data[at:at + chance.randrange(1, 4)]
    found, result = imported(data[2:])
    # With no checksum, two halves of samples can pass for one.
    assert sum((found - samples).values()) <= 7
    assert result["total"] > 8000 - 7 * 120
    assert "swo-damaged" in warnings(result)


def test_one_packet_is_enough():
    assert imported(pc_packet(0x08000214), "--format", "swo")[0] == {0x08000214: 1}


def test_exception_packets_give_samples_their_interrupt():
    sample = pc_packet(code_addresses()[0])
    entered, exited, returned = b"\x0e\x0f\x10", b"\x0e\x0f\x20", b"\x0e\x00\x30"
    imported((sample * 3 + entered + sample + exited + returned) * 10)
    contexts = column(report("--by", "context"))
    assert sorted(contexts.values()) == [10, 30]
    assert [count for name, count in contexts.items() if "SysTick" in name] == [10]


@pytest.mark.parametrize("data", [random.Random(2).randbytes(30000), b"\x01h\x01i" * 500,
                                  bytes(2000)], ids=["noise", "only text", "zeros"])
def test_bytes_without_samples_are_refused(data):
    Path("swo.bin").write_bytes(data)
    result = fwprof("import", workload(), "swo.bin", "--format", "swo", status=1)
    assert "hold no SWO PC samples; check the baud rate" in result.stderr
    assert not Path("profile.fwprof").exists()


def registers(chip):
    return [chip.word(address) for address in (DWT_CTRL, ITM_TCR, TPIU_ACPR, TPIU_SPPR, TPIU_FFCR)]


@contextmanager
def openocd_with_swo(chip, formatter=0):
    """OpenOCD sets the pin up, takes its bytes from the probe, and serves them."""
    port = free_port()
    setup = ["tpiu create sim.tpiu -dap sim.dap -ap-num 0 -baseaddr 0xe0040000",
             f"sim.tpiu configure -protocol uart -traceclk 8000000 -pin-freq 2000000 "
             f"-formatter {formatter} -output :{port}"]
    with OpenOcd(chip, setup=setup, commands=["sim.tpiu enable"]) as openocd:
        yield openocd, f"127.0.0.1:{port}"


@pytest.mark.parametrize("formatter", [0, 1])
def test_through_openocd_the_dwt_is_set_up_and_put_back(formatter):
    with Chip(workload(), packet_size=512, pace=3_000_000) as chip, \
            openocd_with_swo(chip, formatter) as (openocd, swo):
        before = registers(chip)
        fwprof("record", chip.elf, "--openocd", openocd.tcl_address, "--swo", swo,
               "--samples", 3000)
        assert registers(chip) == before
        assert chip.stats()["halts"] == chip.stats()["swo_overflows"] == 0
    result = report()
    assert (result["method"], result["total"], result["losses"]["gaps"]) == ("swo", 3000, 0)
    assert result["seconds"] > 0
    assert_workload_shares(result)


@pytest.mark.parametrize("defines", [["SLEEP"], ["SLEEP", "SLEEP_MASKED"]])
def test_sleep_gets_its_share_through_the_probes_own_input(defines):
    with Chip(workload(*defines), pace=FAST) as chip:
        before = registers(chip), chip.word(DEMCR)
        fwprof("record", chip.elf, "--dap", "usb", "--method", "swo", "--cpu-hz", 8_000_000,
               "--baud", 2_000_000, "--samples", 5000, env=usb_environment(chip.usb()))
        assert (registers(chip), chip.word(DEMCR)) == before
    assert_shares(report(), {"[sleep]": 0.8, "sixty": 0.12, "thirty": 0.06, "ten": 0.02})


@contextmanager
def serial_port(chip):
    """The path of a pseudo-terminal that is wired to the chip's SWO pin."""
    controller, device = os.openpty()
    tty.setraw(device)
    os.set_blocking(controller, False)

    def forward():
        with suppress(ConnectionResetError):
            while data := pin.recv(4096):
                with suppress(BlockingIOError):
                    os.write(controller, data)

    with socket.create_connection(("127.0.0.1", chip.ports["swo"])) as pin:
        thread = threading.Thread(target=forward)
        thread.start()
        try:
            yield os.ttyname(device)
        finally:
            pin.shutdown(socket.SHUT_RDWR)
            thread.join()
            os.close(controller)
            os.close(device)


def test_a_serial_port_beside_a_gdb_server():
    with Chip(workload(), pace=FAST) as chip, OpenOcd(chip) as openocd, serial_port(chip) as device:
        link = ["record", chip.elf, "--gdb", openocd.gdb_address, "--method", "swo", "--swo",
                device, "--baud", 2_000_000]
        assert "give the core's clock with --cpu-hz" in fwprof(*link, status=1).stderr
        assert "cannot send SWO at" in fwprof(*link, "--cpu-hz", 3_000_000, status=1).stderr
        fwprof(*link, "--cpu-hz", 16_000_000, "--samples", 2000)
        assert not chip.stats()["halted"]
    assert_workload_shares(report())


def test_a_serial_port_alone():
    with Chip(workload(), pace=FAST) as chip, serial_port(chip) as device:
        start_tracing(chip)
        fwprof("record", chip.elf, "--serial", device, "--method", "swo", "--samples", 2000)
    assert_workload_shares(report())


def test_tcp_alone_passes_the_firmwares_text_on():
    with Chip(workload("ITM_LOG"), pace=FAST) as chip:
        start_tracing(chip)
        result = fwprof("record", chip.elf, "--tcp", chip.swo_address, "--method", "swo",
                        "--samples", 3000)
    assert "hello\nhello\n" in result.stdout + result.stderr
    assert_workload_shares(report())


def test_overflows_are_counted():
    with Chip(workload(), pace=0) as chip, \
            socket.create_connection(("127.0.0.1", chip.ports["swo"])) as pin:
        start_tracing(chip, prescaler=19)
        chip.run(2_000_000)
        sent = chip.stats()
        chip.command("drop")
        found, result = imported(pin.makefile("rb").read())
    assert result["total"] == sent["swo_samples"]
    assert result["losses"]["gaps"] == sent["swo_overflows"] > 100


def test_rate_picks_a_longer_period():
    with Chip(workload(), pace=FAST) as chip:
        fwprof("record", chip.elf, "--dap", chip.dap_address, "--method", "swo", "--cpu-hz",
               FAST, "--baud", 2_000_000, "--rate", 1000, "--samples", 200)
        sent = chip.stats()
    assert 200 <= sent["swo_samples"] <= sent["cycles"] / 10_000


def test_a_cut_link_keeps_the_samples():
    with Chip(workload(), pace=FAST) as chip:
        start_tracing(chip)
        with subprocess.Popen([FWPROF, "record", chip.elf, "--tcp", chip.swo_address, "--method",
                               "swo"], stderr=subprocess.PIPE, text=True) as process:
            wait_until(Path("profile.fwprof").exists, "the first flush")
            chip.command("drop")
            assert "the SWO link was cut" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert_workload_shares(report())


def test_refusals_name_their_cause():
    def error(*options, status=1):
        return fwprof("record", chip.elf, "--dap", chip.dap_address, "--method", "swo", *options,
                      status=status).stderr

    with Chip(workload()) as chip:
        assert "-output :PORT" in error("--swo", f"127.0.0.1:{free_port()}")
        assert "--rate needs the core's clock" in error("--swo", chip.swo_address, "--rate", 10,
                                                        status=2)
        assert "no SWO bytes came" in error("--swo", chip.swo_address, "--duration", 0.3)
        chip.set(trace=0)
        assert "sends no trace" in error("--swo", chip.swo_address)
