"""Questions to fwprof's reading of an ELF, and the binutils' answers to the same."""

import re

from support.boards import board_settings
from support.fwprof import BUILD
from support.process import output_of


def tool(board, name):
    return board_settings(board)["tool_prefix"] + name


def ask(elf, questions):
    """One answer for each question; tests/programs/image_query.c lists them."""
    text = "".join(f"{question}\n" for question in questions)
    return output_of(BUILD / "image_query", elf, input=text).split("\n")[:-1]


def resolve(elf, addresses):
    """For each address, its (name, file, line) frames, the innermost first."""
    answers = (answer.split("\t") for answer in ask(elf, (f"resolve {at:x}" for at in addresses)))
    return [list(zip(fields[0::3], fields[1::3], map(int, fields[2::3]))) for fields in answers]


def names_of(elf, addresses):
    return [place[-1][0] for place in resolve(elf, addresses)]


def unwind(elf, stops, top=0):
    """For each (registers by name, bytes by address): how the stack ended, and its addresses."""
    questions = (" ".join([f"unwind {top:x}",
                           *(f"{name}={value:x}" for name, value in registers.items()),
                           *(f"@{start:x}={data.hex()}" for start, data in memory.items() if data)])
                 for registers, memory in stops)
    return [(end, [int(word, 16) for word in words])
            for end, *words in map(str.split, ask(elf, questions))]


def symbols(elf, kind=r"\w+"):
    """(name, value, size) of each symbol of that type. A Thumb function's value is odd."""
    found = re.findall(rf"^ *\d+: (\w+) +(\w+) {kind} +\w+ +\w+ +\w+ (\S+)$",
                       output_of("readelf", "--syms", "--wide", elf), re.MULTILINE)
    return [(name, int(value, 16), int(size, 0)) for value, size, name in found]


def functions(elf):
    """The range of addresses of each function, by name."""
    return {name: range(value & ~1, (value & ~1) + size)
            for name, value, size in symbols(elf, "FUNC")}


def address_of(elf, name):
    return next(value for found, value, _ in symbols(elf) if found == name)


def symbol_address(elf, name):
    """The same, but a Thumb function's is even."""
    code = functions(elf)
    return code[name].start if name in code else address_of(elf, name)
