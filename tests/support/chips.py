"""Firmware with no SDK, on models of real chips that others wrote: QEMU, Renode and rp2040js.

Each `on_` function runs an ELF up to its function `finished`, and gives the bytes of its variable
`stream`.
"""

import os
import re
import shutil
import struct
from pathlib import Path

from support.boards import gdb_stub
from support.browser import need_package
from support.fwprof import CACHE, FIRMWARE, ROOT, cached, digest, fwprof, target_code_digest
from support.image import symbol_address, symbols
from support.process import output_of
from support.stepping import Stub

RUNTIME = ROOT / "runtime"
GCC = "arm-none-eabi-gcc"
WARNINGS = ("-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Wcast-align -Wcast-qual "
            "-Werror").split()
RENODE = "renode-cli=1.16.1"
RENODE_PREFIX = ROOT / "build" / "renode"
F0_MEMORY = """
flash: Memory.MappedMemory @ sysbus 0x08000000 { size: 0x40000 }
sram: Memory.MappedMemory @ sysbus 0x20000000 { size: 0x4000 }
"""
COUNT = Path("instructions.txt")


def stm32_timer(base, irq, bits, enable, bit):
    hz = 10000000  # Renode gives that to every TIM.
    return f"FWPROF_STM32_TIMER_AT(timer, handler, {base}, {irq}, {bits}, {enable}, {bit}, {hz})"


def runtime_library(cpu):
    def make(path):
        sources = [source for folder in ["core", "transport", "port/cortex-m"]
                   for source in sorted((RUNTIME / folder).glob("*.[cS]"))]
        output_of(GCC, f"-mcpu={cpu}", "-O2", "-g", "-ffunction-sections", "-fdata-sections",
                  f"-I{RUNTIME}/port/cortex-m", "-r", "-nostdlib", "-o", path, *sources)

    return cached("runtime.o", digest(target_code_digest(), cpu), make)


def linker_script(flash, ram="16K"):
    text = (FIRMWARE / "bare" / "link.ld").read_text().replace("16K", ram)
    Path("link.ld").write_text(text.replace("ORIGIN = 0x00000000", f"ORIGIN = {flash:#x}"))
    return "link.ld"


def build(cpu, flash, *arguments):
    output_of(GCC, f"-mcpu={cpu}", "-O2", "-g", "-std=c99", *WARNINGS, f"-I{RUNTIME}/include",
              f"-I{RUNTIME}/timers", "-nostdlib", "-Wl,--gc-sections", f"-T{linker_script(flash)}",
              "-o", "app.elf", *arguments, runtime_library(cpu), quiet=True)
    return Path("app.elf").resolve()


def variable(elf, name="stream"):
    return next((value, size) for found, value, size in symbols(elf) if found == name)


def imported(elf, data):
    """Makes profile.fwprof of a `stream`, and gives the statuses that the firmware left in it."""
    size, *statuses = struct.unpack_from("<5I", data)
    Path("app.stream").write_bytes(data[20:20 + size])
    fwprof("import", elf, "app.stream")
    return statuses


def executed():
    """The instructions of the last run on Renode or rp2040js."""
    return int(COUNT.read_text(), 0)


def on_qemu(board, elf):
    address, size = variable(elf)
    with gdb_stub(board, elf, "-S", "-icount", "sleep=off") as server, Stub(server, board) as stub:
        stub.run_to(symbol_address(elf, "finished"))
        return stub.read(address, address + size)


def on_rp2040js(elf):
    need_package("rp2040js")
    output_of("arm-none-eabi-objcopy", "-O", "binary", elf, "flash.bin")
    COUNT.write_text(output_of("node", ROOT / "tests" / "models" / "rp2040.mjs", "flash.bin",
                               symbol_address(elf, "finished"), *variable(elf), "stream.bin"))
    return Path("stream.bin").read_bytes()


def install_renode(_):
    assert shutil.which("micromamba"), "Renode comes from conda-forge; install micromamba"
    output_of("micromamba", "create", "--quiet", "--yes", "--prefix", RENODE_PREFIX,
              "--channel", "conda-forge", RENODE)


def on_renode(platform, elf, seconds=0.7, additions=""):
    """`platform` names one of Renode's own descriptions of a chip."""
    if not (RENODE_PREFIX / "bin" / "renode").exists():
        cached("renode", digest(CACHE, RENODE), install_renode)
    description = RENODE_PREFIX / "share" / "renode-cli" / "platforms" / "cpus" / f"{platform}.repl"
    # That line would download the names of the registers.
    text = re.sub(r"ApplySVD .*", 'Tag <0xfffffff0, 0xfffffff3> "unused"', description.read_text())
    Path("chip.repl").write_text(text + additions)
    address, size = variable(elf)
    script = ["mach create", f"machine LoadPlatformDescription @{Path('chip.repl').resolve()}",
              "logLevel 3", f"sysbus LoadELF @{elf}",
              f"cpu VectorTableOffset {variable(elf, 'vectors')[0]}", "cpu PerformanceInMips 32",
              f'emulation RunFor "{seconds}"', f"sysbus ReadBytes {address} {size}",
              "cpu ExecutedInstructions", "quit"]
    # Its servers would listen on every interface, so it gets a network of its own.
    printed = output_of("unshare", "--map-root-user", "--net", RENODE_PREFIX / "bin" / "renode",
                        "--console", "--disable-gui", "--plain", "-e", "; ".join(script), input="",
                        env={**os.environ, "CONDA_PREFIX": str(RENODE_PREFIX), "HOME": os.getcwd(),
                             "DOTNET_ROOT": str(RENODE_PREFIX / "lib" / "dotnet")})
    data = bytes.fromhex("".join(re.findall(r"0x([0-9A-F]{2}),", printed)))
    assert len(data) == size, printed[-2000:]
    COUNT.write_text(re.findall(r"0x[0-9A-F]+", printed, re.I)[-1])
    return data
