"""What a sample costs through a CMSIS-DAP probe: driven directly, and by OpenOCD's `profile`."""

import os
import re
import tempfile

from measure import print_section
from support.fwprof import fwprof
from support.sim import Chip, OpenOcd, usb_environment, workload

Counters = dict[str, float]


def per_sample(counters: Counters, samples: int) -> Counters:
    return {name: value / samples for name, value in counters.items()}


def direct(samples: int, *options: object, packet_size: int = 64) -> Counters:
    """Connecting and checking the firmware are counted too."""
    with Chip(workload(), packet_size=packet_size) as chip:
        fwprof("record", chip.elf, "--dap", "usb", "--samples", samples, *options,
               env=usb_environment(chip.usb()))
        return per_sample(chip.stats(), samples)


def through_openocd(pcsr: bool, packet_size: int = 64) -> Counters:
    with Chip(workload(), pcsr=pcsr, packet_size=packet_size) as chip, OpenOcd(chip) as openocd:
        chip.command("clear")
        openocd.tcl("profile 2 gmon.out")
        counters = chip.stats()
        return per_sample(counters, int(re.findall(r"completed. (\d+) samples", openocd.log())[0]))


def main() -> None:
    halting = ["--method", "halt", "--max-stopped", 100]
    pcsr, peer_pcsr = direct(300_000), through_openocd(True)
    large, peer_large = direct(300_000, packet_size=1024), through_openocd(True, 1024)
    halt, peer_halt = direct(10_000, *halting), through_openocd(False)
    stacks = direct(2000, *halting, "--stacks")

    def row(title: str, name: str, digits: int, ours: Counters, peer: Counters | None,
            target: str = "") -> list[str]:
        return [title, f"{ours[name]:,.{digits}f}", target,
                f"{peer[name]:,.{digits}f}" if peer else ""]

    print_section(
        "Through a CMSIS-DAP probe",
        """The cost of one sample, as the simulated chip and probe count it, over SWD and USB bulk
        with packets of 64 bytes. The peer is OpenOCD 0.12's `profile` command on the same probe.
        The figures of `--dap` include connecting. A transaction on SWD takes 46 clocks.""",
        ["For each sample", "`--dap`", "Target", "OpenOCD"],
        [row("PCSR: debug clocks", "clocks", 1, pcsr, peer_pcsr, "at most 50"),
         row("PCSR: packets", "packets", 4, pcsr, peer_pcsr, "at most 0.07"),
         row("PCSR: packets of 1,024 bytes", "packets", 4, large, peer_large),
         row("Halting: clocks with the core stopped", "stopped_clocks", 0, halt, peer_halt,
             "at most 300"),
         row("Halting: debug clocks", "clocks", 0, halt, peer_halt),
         row("Halting: packets", "packets", 2, halt, peer_halt, "1"),
         row("`--stacks`: clocks with the core stopped", "stopped_clocks", 0, stacks, None),
         row("`--stacks`: packets", "packets", 1, stacks, None)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
