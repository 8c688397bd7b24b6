"""The simulated chip (tests/sim), real OpenOCD in front of it, and a workload of known shares.

    with Chip(workload(), pcsr=0) as chip, OpenOcd(chip) as openocd:
        fwprof("record", chip.elf, "--openocd", openocd.tcl_address, "--samples", 1000)
        assert_workload_shares(report())

The chip's settings and counters are listed in tests/sim/chip.h.
"""

import json
import math
import os
import socket
import subprocess

from support.fwprof import BUILD, FIRMWARE, cached, digest, free_port, shares, wait_until
from support.image import symbol_address
from support.process import Process

OPENOCD = os.environ.get("FWPROF_TEST_OPENOCD", "openocd")
WORKLOAD_SHARES = {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}
# Values for the workload's variable `command`.
BREAKPOINT, FAULT, SPIN = 1, 2, 3

SWD = ["transport select swd", "swd newdap sim cpu -expected-id 0x2ba01477"]
# OpenOCD 0.12 has no file for the RP2350 or the i.MX RT.
TARGET_FILES = {
    "rp2040": ["source [find target/rp2040.cfg]"],
    "rp2350": ["if {![catch {find target/rp2350.cfg} file]} {source $file} else {"
               "transport select swd; swd newdap rp2350 cpu -expected-id 0x00040927;"
               "dap create rp2350.dap -adiv6 -chain-position rp2350.cpu;"
               "target create rp2350.cm0 cortex_m -dap rp2350.dap -ap-num 0x2000;"
               "target create rp2350.cm1 cortex_m -dap rp2350.dap -ap-num 0x4000;"
               "targets rp2350.cm0}"],
    **{f"stm32{family}": [SWD[0], f"source [find target/stm32{family}x.cfg]"]
       for family in ("f1", "f4", "g0")},
    "stm32h745": [SWD[0], "set DUAL_CORE 1", "source [find target/stm32h7x.cfg]"],
    "nrf52": [SWD[0], "if {[catch {find target/nrf52.cfg} file]} "
              "{set file [find target/nordic/nrf52.cfg]}; source $file"],
    "psoc6": [SWD[0], "source [find target/psoc6.cfg]"],
}


def workload(*defines, flash=0x08000000, ram=0x20000000, cpu="cortex-m3", name="workload"):
    """The ELF of tests/firmware/sim/workload.c, whose first comment lists the defines."""
    source, script = FIRMWARE / "sim" / f"{name}.c", FIRMWARE / "sim" / "workload.ld"
    flags = [f"-mcpu={cpu}", "-mthumb", "-O2", "-g", "-ffreestanding", "-nostdlib",
             f"-Wl,--defsym=flash_start={flash:#x},--defsym=ram_start={ram:#x}",
             *(f"-D{define}" for define in defines)]

    def make(elf):
        subprocess.run(["arm-none-eabi-gcc", *flags, "-T", script, source, "-o", elf], check=True)

    return cached(f"{name}.elf", digest(source, script, *flags), make)


def assert_shares(result, expected, slack=0.004, burst=None):
    """Each share is within 4.5 standard errors, and `slack` for the callers' own time.

    PCSR reads come in bursts, so `burst` of them are worth one independent sample. The default
    suits the chip's default jitter; with long pauses between packets, it is the reads in a packet.
    """
    found = shares(result)
    draws = result["total"] / (burst or (3 if result["method"] == "pcsr" else 1))
    for name, share in expected.items():
        allowed = 4.5 * math.sqrt(share * (1 - share) / draws) + slack
        assert abs(found.get(name, 0) - share) <= allowed, (name, share, found)


def assert_workload_shares(result, burst=None):
    assert_shares(result, WORKLOAD_SHARES, burst=burst)


def usb_environment(*probes):
    """An environment in which hidapi and libusb show just these probes, each from Chip.usb."""
    return {**os.environ, "LD_PRELOAD": str(BUILD / "libsimulated-usb.so"),
            "SIMULATED_PROBES": " ".join(probes)}


class Chip(Process):
    """Runs from the start, unless start_halted=1. `log()` is its UART and semihosting console."""

    def __init__(self, elf, *more_images, model=None, **settings):
        words = [f"model={model}"] if model else []
        words += [f"{name}={int(value)}" for name, value in settings.items()]
        super().__init__(BUILD / "simulated-chip", elf, *more_images, *words, logged=True,
                         stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.elf, self.model, self.cores = elf, model, settings.get("cores", 1)
        self.packet_size = settings.get("packet_size", 64)
        self.ports = self._reply()
        self.dap_address = f"127.0.0.1:{self.ports['dap']}"
        self.swo_address = f"127.0.0.1:{self.ports['swo']}"

    def _reply(self):
        line = self.stdout.readline()
        assert line, f"the simulated chip ended: {self.log()}"
        return json.loads(line)

    def command(self, *words):
        """Those without a method: clear (the counters), reset, halt, resume, fault (a HardFault),
        drop (every connection), unplug (the wire between probe and chip), and core N (the one that
        later commands are about)."""
        print(*words, file=self.stdin, flush=True)
        reply = self._reply()
        assert reply is not False, f"the simulated chip refused {words}"
        return reply

    def stats(self):
        """The counters, and cycles, pc, halted, asleep, locked_up, exited and debug_enabled."""
        return self.command("stats")

    def set(self, **settings):
        for name, value in settings.items():
            self.command("set", name, int(value))

    def run(self, cycles):
        """Lets that many cycles pass at once."""
        self.command("run", cycles)

    def address(self, place):
        return symbol_address(self.elf, place) if isinstance(place, str) else place

    def read(self, place, size):
        """Bytes at an address or a symbol."""
        return bytes.fromhex(self.command("read", self.address(place), size))

    def word(self, place):
        return self.command("word", self.address(place))

    def write_word(self, place, value):
        self.command("write", self.address(place), value)

    def usb(self, kind="bulk", serial="SIM1"):
        """This chip's probe, for usb_environment: of a kind that sim/usb/probes.h lists."""
        return f"{kind}:{serial}:{self.ports['dap']}:{self.packet_size}"


class OpenOcd(Process):
    """Stock OpenOCD on a chip, over "bitbang" (JTAG), or CMSIS-DAP (SWD) by "bulk" or "hid".

    `setup` holds commands for before `init`, and `commands` for after it. The target is sim.cpu,
    and a second core sim.cpu1. A chip with a model gets OpenOCD's own target file instead.
    """

    def __init__(self, chip, driver="bulk", setup=(), commands=()):
        self.tcl_port, self.gdb_port = free_port(), free_port()
        self.tcl_address = f"127.0.0.1:{self.tcl_port}"
        self.gdb_address = f"127.0.0.1:{self.gdb_port}"
        targets = ["dap create sim.dap -chain-position sim.cpu",
                   "target create sim.cpu cortex_m -dap sim.dap",
                   "cortex_m reset_config sysresetreq"]
        if chip.cores == 2:
            targets += ["target create sim.cpu1 cortex_m -dap sim.dap -ap-num 1", "targets sim.cpu"]
        if driver == "bitbang":
            adapter = ["adapter driver remote_bitbang", "remote_bitbang host 127.0.0.1",
                       f"remote_bitbang port {chip.ports['bitbang']}", "transport select jtag",
                       "jtag newtap sim cpu -irlen 4 -expected-id 0x4ba00477"]
        else:
            adapter = ["adapter driver cmsis-dap",
                       f"cmsis_dap_backend {'hid' if driver == 'hid' else 'usb_bulk'}",
                       "adapter speed 4000"]
            targets = TARGET_FILES.get(chip.model) or [*SWD, *targets]
        script = ["bindto 127.0.0.1", "telnet_port disabled", f"tcl_port {self.tcl_port}",
                  f"gdb_port {self.gdb_port}", *adapter, *targets, *setup, "init", *commands]
        probes = [] if driver == "bitbang" else [chip.usb(driver)]
        super().__init__(OPENOCD, *(word for line in script for word in ("-c", line)),
                         logged=True, env=usb_environment(*probes))
        try:
            wait_until(self._listens, "OpenOCD to listen")
        except BaseException:
            self.close()
            raise

    def _listens(self):
        assert self.poll() is None, self.log()
        return "for tcl connections" in self.log()

    def tcl(self, script):
        """Runs a command through the Tcl port, and gives its result."""
        with socket.create_connection(("127.0.0.1", self.tcl_port), timeout=120) as connection:
            connection.sendall(script.encode() + b"\x1a")
            reply = b""
            while not reply.endswith(b"\x1a"):
                chunk = connection.recv(65536)
                assert chunk, self.log()
                reply += chunk
        return reply[:-1].decode(errors="replace")
