"""Rust's names. The program is built for this machine, whose `core` comes ready-made."""

import pytest

from support.fwprof import FIRMWARE, cached, column, digest, fwprof
from support.image import functions, symbols
from support.process import output_of
from support.symbols import profile

SOURCE = FIRMWARE / "rust" / "filters.rs"
SCHEMES = {"legacy": [], "v0": ["-Csymbol-mangling-version=v0"]}


def profile_all_code(scheme, level):
    def make(elf):
        output_of("rustc", "--edition=2021", "-g", f"-Copt-level={level}", "-Cpanic=abort",
                  "-Ccodegen-units=1", *SCHEMES[scheme], "--emit=obj", SOURCE, "-o", f"{elf}.o")
        output_of("ld.lld", "-e", "main", "--unresolved-symbols=ignore-all", f"{elf}.o", "-o", elf)

    elf = cached("filters.elf", digest(SOURCE, scheme, level, output_of("rustc", "-V")), make)
    code = [at for _, start, size in symbols(elf, "FUNC") for at in range(start, start + size)]
    return elf, column(profile(elf, code))


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("scheme", SCHEMES)
def test_instances_and_closures_stay_apart(scheme, level):
    elf, rows = profile_all_code(scheme, level)
    sizes = sorted(len(span) for name, span in functions(elf).items() if "4step" in name)
    steps = {name: count for name, count in rows.items() if "Fir" in name}
    assert sorted(steps.values()) == sizes and len(sizes) == 2
    assert set(steps) in ({"filters::Fir<_>::step<16>", "filters::Fir<_>::step<64>"},
                          {"<filters::Fir<16>>::step", "<filters::Fir<64>>::step"})
    assert {"filters::main::{closure#0}", "filters::main::{closure#1}"} <= set(rows)
    listing = fwprof("annotate", "Fir::step", "--source-only").stdout
    assert all(name in listing for name in steps)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_async_function_is_found_with_its_body(scheme):
    _, rows = profile_all_code(scheme, 0)
    assert rows["filters::blink::{async_fn#0}"] > rows["filters::blink"]
    for name in "blink", "filters::blink":
        listing = fwprof("annotate", name, "--source-only").stdout
        assert listing.startswith("filters::blink::{async_fn#0}")
        assert any("%" in line and "The body." in line for line in listing.split("\n"))
