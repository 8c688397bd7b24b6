"""Links firmware with a fragment from `fwprof place`, and measures what then runs from RAM."""

import json
import re
import shutil
from pathlib import Path

from support.fwprof import ROOT, by_address, cached, digest, fwprof
from support.process import output_of

RAM = 0x20000000


def place(*arguments):
    return json.loads(fwprof("place", "--json", *arguments).stdout)


def script_with(fragment, board="mps2-an385"):
    """The board's linker script, with the fragment in .ramfunc and that before .text."""
    kept = cached("fragment.ld", digest(Path(fragment).read_text()),
                  lambda path: shutil.copy(fragment, path))
    sections = (ROOT / "boards/common/newlib/sections.ld").read_text()
    ramfunc = re.search(r" +\.ramfunc :.*?LOADADDR\(\.ramfunc\);\n", sections, re.S)[0]
    moved = ramfunc.replace("*(.ramfunc .ramfunc.*)", f'INCLUDE "{kept}"')
    moved = moved.replace(" AT > FLASH", "").replace(": ALIGN", ": AT(LENGTH(FLASH) / 2) ALIGN")
    sections = sections.replace(ramfunc, "").replace(".data ALIGN(1024) :", ".data : ALIGN(1024)")
    sections = sections.replace("(.vectors))", f"(.vectors)) }} > FLASH\n{moved}.slow : {{")
    text = (ROOT / "boards" / board / "link.ld").read_text()
    text = text.replace("INCLUDE sections.ld", sections)
    return cached("fast.ld", digest(text), lambda path: path.write_text(text))


def bytes_in_ram(elf):
    return sum(map(int, re.findall(r"^\.ramfunc +(\d+)", output_of("size", "-A", elf), re.M)))


def share_in_ram(capture):
    weights = by_address(capture)
    return sum(weight for at, weight in weights.items() if at >= RAM) / sum(weights.values())


def best_share(rows, size):
    """The most that whole functions of a report could hold, if they needed only their own bytes."""
    best = [0] * (size // 2 + 1)
    for row in rows:
        if row["size"] and row["self"] and (room := (row["size"] + 1) // 2) < len(best):
            best[room:] = map(max, best[room:], [earlier + row["self"] for earlier in best[:-room]])
    return best[-1] / sum(row["self"] for row in rows)
