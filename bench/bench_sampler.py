"""What a timer sample costs on Cortex-M: instructions, bytes on the wire, flash and RAM."""

import contextlib
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import print_section
from support.boards import qemu_command
from support.emulation import exact
from support.fwprof import ROOT, build_firmware, fwprof, report, warnings

CORES = {"M0": "microbit", "M3": "mps2-an385", "M4F": "mps2-an386", "M33": "mps2-an505"}
TIMERS = {"systick": "SysTick", "timer": "spare timer", "nmi": "NMI"}
VECTORS = re.compile(r"(IRQ\d+|NMI)_Handler")
UART_BYTES = 115200 / 10
RUNTIME = ROOT / "runtime"
COST_HEADS = ["Instructions", "Wire bytes", "True overhead", "Reported"]


@dataclass
class SampleCost:
    instructions: float
    wire_bytes: float
    overhead: float
    reported: float

    def cells(self) -> list[str]:
        return [f"{self.instructions:,.1f}", f"{self.wire_bytes:,.2f}", f"{self.overhead:.2%}",
                f"{self.reported:.2%} ({self.reported / self.overhead - 1:+.0%})"]


def run_plainly(board: str, elf: Path) -> None:
    subprocess.run(qemu_command(board, elf), stdin=subprocess.DEVNULL, capture_output=True,
                   check=True)


def cost_of(elf: Path, board: str, owns_systick: bool = False) -> SampleCost:
    counted = exact(elf, "--flat", board=board)
    run_plainly(board, elf)
    fwprof("import", elf, "fwprof.stream")
    result = report()
    assert not any(result["losses"].values())
    ours = {row["name"]: row["self"] for row in counted["rows"]
            if re.search(r"/runtime/|/timers\.c$", row["file"] or "")
            or VECTORS.fullmatch(row["name"])
            or (owns_systick and row["name"] == "SysTick_Handler")}
    # The task hook's cost is by the switch, and not by the sample.
    return SampleCost((sum(ours.values()) - ours.get("fwprof_task_switch", 0)) / result["total"],
                      Path("fwprof.stream").stat().st_size / result["total"],
                      sum(ours.values()) / counted["total"], result["overhead"])


def measure(core: str = "M3", timer: str = "timer", wire: str = "rtt", profile: str = "sample",
            flags: Sequence[str] = ()) -> SampleCost:
    elf = build_firmware("sampling/metered.c", board=CORES[core], profile=profile,
                         options=["--timer", timer, "--transport", wire,
                                  *(["--memory", 4096] if profile == "sample" else [])],
                         flags=[f"-D{wire.upper()}", *flags])
    return cost_of(elf, CORES[core], timer == "systick")


def measure_kernel(adapter: str, *flags: str, core: str = "M3") -> SampleCost:
    elf = build_firmware(
        "adapters/tasks.c", "scheduler.c", RUNTIME / "os" / f"{adapter}.c", board=CORES[core],
        options=["--runtime"],
        flags=[f"-I{ROOT}/tests/firmware/adapters", f"-I{RUNTIME}/port/cortex-m",
               "-DTRANSPORT=fwprof_pull", "-DTICK_HZ=10000", "-DTICKS=30000", *flags])
    return cost_of(elf, CORES[core])


def classic_handler() -> float:
    elf = build_firmware("sampling/metered.c", flags=["-DCLASSIC"])
    rows = {row["name"]: row["self"] for row in exact(elf, "--flat")["rows"]}
    entry = int(rows["SysTick_Handler"])
    return (entry + int(rows["classic_tick"])) / (entry / 5)


def print_instructions() -> None:
    rows = [[core, TIMERS[timer], wire, *measure(core, timer, wire).cells(), target]
            for core, timer, wire, target in [
                ("M3", "timer", "rtt", ""), ("M3", "timer", "pull", ""),
                ("M3", "timer", "semihosting", ""), ("M3", "systick", "rtt", ""),
                ("M3", "systick", "semihosting", "45"), ("M3", "nmi", "pull", ""),
                ("M0", "timer", "rtt", "70"), ("M0", "timer", "pull", "70"),
                ("M0", "systick", "pull", "70"), ("M4F", "timer", "pull", ""),
                ("M33", "timer", "pull", "")]]
    rows.append(["M3", "spare timer, in portable C", "rtt",
                 *measure(flags=["-DFWPROF_PORTABLE"]).cells(), ""])
    rows.append(["M3", "Peer: a classic histogram, no dither", "none", f"{classic_handler():.1f}",
                 "", "", "", ""])
    print_section(
        "A timer sample", """The mean for a sample at 10,000 Hz in a 4 KB block, all in: the
        handler, the timer's functions, the slow samples, framing, the check and the transport.
        `run --exact` counts the instructions, without the core's own exception entry and exit,
        and they give the true overhead. "Reported" is the report's `overhead`, which should be
        within a quarter of that. The peer is our own model of the handler in the gprof ports; it
        keeps a histogram in RAM, and sends nothing.""",
        ["Core", "Timer", "Wire", *COST_HEADS, "Target"], rows)


def print_tasks() -> None:
    rows = [[name, *cost.cells(), target] for name, cost, target in [
        ("FreeRTOS", measure_kernel("freertos"), "75; 5 bytes"),
        ("FreeRTOS, with 20 tasks", measure_kernel("freertos", "-DTASKS=20"), ""),
        ("FreeRTOS, without `configUSE_TRACE_FACILITY`",
         measure_kernel("freertos", "-DconfigUSE_TRACE_FACILITY=0"), ""),
        ("FreeRTOS, on Cortex-M0", measure_kernel("freertos", core="M0"), ""),
        ("ThreadX", measure_kernel("threadx", "-DTHREADX"), ""),
        ("`fwprof_task_switch`", measure(wire="pull", flags=["-DTASKS"]), "")]]
    print_section(
        "A sample with its task", """The same, on Cortex-M3 with a spare timer and the pull
        transport. The kernels' real adapters run on the tests' stand-in kernel, whose four tasks
        change about as often as the timer fires. The cost of calling `fwprof_task_switch` is left
        out of the instructions.""",
        ["Tasks from", *COST_HEADS, "Target"], rows)


def uart_run(rate: int) -> list[str]:
    elf = build_firmware("sampling/wires.c", options=["--runtime"], flags=[
        f"-DRATE={rate}", f"-DBYTES_PER_SECOND={UART_BYTES:.0f}", "-DMILLISECONDS=10000"])
    run_plainly("mps2-an385", elf)
    fwprof("import", elf, "wire.bin")
    result = report()
    top = result["rows"][0]
    share = top["self"] / result["total"]
    worth = share * (1 - share) * (1.96 * result["total"] / top["margin"]) ** 2
    advice = re.search(r"(\d+) Hz would fit", warnings(result).get("dropped-samples", ""))
    seconds = Path("wire.bin").stat().st_size / UART_BYTES if advice else result["seconds"]
    return [f"{rate:,} Hz", f"{worth / seconds:,.0f}", f"{int(advice[1]):,} Hz" if advice else ""]


def print_uart() -> None:
    print_section(
        "A UART at 115,200 baud", """Ten seconds through a wire that takes 11,520 bytes a second,
        with 256-byte reads and a block of 2 KB. The margin of error gives the worth of the
        downsampled profile, in independent samples. The target is 2,500 Hz with no drops, and
        never much less for asking more.""",
        ["Asked", "Independent samples a second", "Advised rate"],
        map(uart_run, [2500, 3500, 5000, 10000, 20000]))


def footprint(level: str, *features: str) -> list[str]:
    sources = [source for folder in ["core", "transport", "port/cortex-m"]
               for source in (RUNTIME / folder).glob("*.[cS]")]
    library = Path(f"runtime{level}.o")
    compiler = ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "-nostdlib"]
    if not library.exists():
        subprocess.run([*compiler, level, "-ffunction-sections", "-fdata-sections", "-r",
                        f"-I{RUNTIME}/port/cortex-m", "-Wl,--unique", "-o", library, *sources],
                       check=True)
    roots = [f"-Wl,-u,fwprof_{name}" for name in ["stop", "systick", "systick_handler", *features]]
    subprocess.run([*compiler, "-Wl,--gc-sections,-e,fwprof_start", *roots, library], check=True)
    sizes = subprocess.run(["arm-none-eabi-size", "a.out"], capture_output=True, text=True)
    text, data, bss = map(int, sizes.stdout.splitlines()[1].split()[:3])
    return [f"{text + data:,}", str(data + bss)]


def print_footprint() -> None:
    builds = {"semihosting": ["semihosting"], "pull": ["pull", "read"], "RTT": ["rtt"],
              "RTT, with stacks and tasks": ["rtt", "stacks", "task_switch"]}
    print_section(
        "The sampler's footprint", """Bytes that the runtime adds on Cortex-M3 with SysTick and
        `--gc-sections`, beside the user's block. SEGGER's SystemView with RTT, an event tracer,
        took 2,724 bytes when it was measured apart.""",
        ["Wire", "Flash at -Os", "Flash at -O2", "RAM", "Target"],
        [[name, footprint("-Os", *features)[0], *footprint("-O2", *features),
          "2,700" if name == "semihosting" else ""] for name, features in builds.items()])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_instructions()
        print_tasks()
        print_uart()
        print_footprint()
