"""The stream's decoder, fed by an encoder written from the specification, and firmware identity."""

import random
import shutil
import struct
from collections import Counter
from pathlib import Path

import pytest

from support import stream
from support.emulation import run, stacks
from support.fwprof import (FIXTURES, ROOT, build_firmware, by_address, column, fwprof, report,
                            warnings)
from support.image import symbol_address
from support.stream import context, encode, join, long_record, task_record

ELF = FIXTURES / "stream-v1.elf"
RUNTIME = symbol_address(ELF, "fwprof_encode")
# Outside the ELF's code, so that no address is taken for sleep.
BASE = 0x08000000
FIXTURE_COUNTS = {"major": 107, "minor": 31, "[masked]": 22}


def imported(data, *options, elf=ELF, status=0):
    Path("input.bin").write_bytes(data)
    return fwprof("import", elf, "input.bin", *options, status=status)


def repeated(counts):
    return {name: count for name, count in counts.items() if count > 1}


def distinct_samples(seed, count):
    """Records of every length, each with an address of its own. Gives them and their weights."""
    lot = random.Random(seed)
    records, weights = [], {}
    for pc in range(BASE, BASE + 2 * count, 2):
        weights[pc] = 1
        form = lot.randrange(10)
        if form == 0:
            records.append([context(interrupt=lot.randrange(1, 500)), pc])
        elif form == 1:
            weights[pc] = lot.randrange(2, 9)
            # Words that would pass for samples, if the decoder lost its place.
            padding = [2 * lot.randrange(1000) for _ in range(lot.choice([0, 3, 150]))]
            records.append(long_record(0, [context(), weights[pc], pc, 0, *padding]))
        else:
            records.append([pc])
    return records, weights


def damage(data, lot, places):
    data = bytearray(data)
    for _ in range(places):
        at, size = lot.randrange(100, len(data) - 400), lot.choice([1, 1, 2, 4, 30, 256])
        kind = lot.choice(["drop", "flip", "insert", "text"])
        if kind == "drop":
            del data[at:at + size]
        elif kind == "flip":
            data[at] ^= 1 << lot.randrange(8)
        else:
            data[at:at] = lot.randbytes(size) if kind == "insert" else b"a stray log line\r\n"
    return bytes(data)


@pytest.mark.parametrize("frame_words", [1, 13, 255])
def test_round_trip(frame_words):
    records, weights = distinct_samples(frame_words, 600)
    imported(join(encode(records, RUNTIME, frame_words)))
    assert by_address() == weights
    result = report()
    assert result["seconds"] == pytest.approx(result["total"] / 1000)
    assert not any(result["losses"].values())


@pytest.mark.parametrize("seed, places", enumerate([1, 1, 1, 10, 100, 400]))
def test_damage_lets_no_wrong_sample_in_and_is_counted(seed, places):
    records, weights = distinct_samples(seed, 8000)
    printed = imported(damage(join(encode(records, RUNTIME)), random.Random(seed), places)).stdout
    found, result = by_address(), report()
    assert found.items() <= weights.items()
    assert result["losses"]["dropped_samples"] == len(weights) - len(found) < 70 * places
    assert result["losses"]["gaps"] > 0 and "damaged-stream" in warnings(result)
    assert "\0" not in printed and len(printed) < 60 * places


def test_a_late_join_keeps_the_frames_before_its_first_header():
    records = [[BASE + 2 * number] for number in range(3000)]
    frames = encode(records, RUNTIME)
    imported(join(frames[2:])[7:])
    assert by_address() == {record[0]: 1 for record in records[2 * 61:]}
    assert report()["losses"]["gaps"] == 1 and "late-join" in warnings(report())


def test_a_cut_end_is_shown():
    imported(join(encode([[BASE]] * 200, RUNTIME)[:-1])[:-5])
    assert report()["total"] == 183 and report()["losses"]["gaps"] == 1


@pytest.mark.parametrize("lost_frames", [0, 1], ids=["header kept", "header lost"])
def test_a_reset_in_a_record_mixes_nothing(lost_frames):
    before = [task_record(1, "old"), *[[context(1), BASE]] * 301]
    after = [task_record(1, "new"), *[[context(1), BASE + 2]] * 700]
    imported(join(encode(before, RUNTIME)[:9]) + join(encode(after, RUNTIME)[lost_frames:]))
    assert by_address() == {BASE: (8 * 61 - 3) // 2, BASE + 2: 700}
    assert column(report("--by", "task")) == {"old": (8 * 61 - 3) // 2, "new": 700}
    assert "target-reset" in warnings(report()) and report()["losses"]["gaps"] == 1


def test_the_sequence_may_wrap():
    frames = encode([[BASE]] * 3000, RUNTIME)
    for frame in frames:
        frame.sequence += 2**24 - 32
    imported(join(frames))
    assert report()["total"] == 3000
    assert not {"target-reset", "damaged-stream"} & set(warnings(report()))


def test_a_second_run_at_another_rate_counts_for_its_time():
    faster = encode([[BASE + 2]] * 400, RUNTIME, period=250)
    imported(join(encode([[BASE]] * 100, RUNTIME) + faster))
    assert by_address() == {BASE: 100, BASE + 2: 100}
    assert "rate-changed" in warnings(report()) and report()["losses"]["gaps"] == 0


def test_a_task_may_be_named_after_its_first_samples():
    imported(join(encode([[context(7), BASE], task_record(7, "mötor", first=False),
                          [context(7), BASE], [context(8), BASE]], RUNTIME)))
    assert column(report("--by", "task")) == {"mötor": 2, "task 8": 1}


def test_version_2_knows_a_task_by_its_identity():
    def sample(number):
        return stream.packed(number, 0x3FFFFE)

    imported(join(encode([
        sample(1), stream.named_task(1, 70, "twin"), sample(1),
        stream.named_task(2, 71, "twin"), *[sample(2)] * 4,
        # The number passes to another task, and the first comes back under a new one.
        stream.named_task(1, 72, "other"), *[sample(1)] * 8,
        stream.named_task(255, 70, "twin"), *[sample(255)] * 16,
    ], RUNTIME, format=0x402)))
    assert sorted(row["self"] for row in report("--by", "task")["rows"]) == [4, 8, 18]
    assert column(report("--by", "task"))["other"] == 8 and by_address() == {0x3FFFFE: 30}


def test_tasks_keep_their_rows_when_the_target_starts_again():
    def one_run(*tasks):
        records = []
        for number, (name, count) in enumerate(tasks, 1):
            records += [stream.named_task(number, number, name),
                        *[stream.packed(number, 0x3FFFFE)] * count]
        return join(encode(records, RUNTIME, format=0x402))

    imported(one_run(("net", 1), ("twin", 2), ("twin", 4))
             + one_run(("twin", 64), ("late", 8), ("net", 16), ("twin", 32)))
    assert column(report("--by", "task")) == {"net": 17, "twin": 66, "twin #2": 36, "late": 8}


def test_version_2_weighs_by_step_and_lateness_and_counts_the_pauses():
    late, cost = long_record(5, [2500, 3]), long_record(6, [4000, 10 << 16 | 5])
    imported(join(encode([[BASE], long_record(1, [], argument=9), [BASE + 2], late, [BASE + 4],
                          cost], RUNTIME, format=0x402)))
    result = report()
    assert result["total"] == 1 + 17 + 3 * 17 and column(result)["[masked]"] == 3 * 17
    assert result["seconds"] == pytest.approx(0.069 + 0.004)
    assert result["overhead"] == pytest.approx((4000 + 35 * (1.5 * 10 + 5)) / 73000)


def test_the_duration_covers_downsampled_stacks_that_rest_on_a_lost_frame():
    # Its four sizes, two literals of 0, and a PC. Each later sample is the same, and so is empty.
    fields = bytes([3, 7, 4, 9, 0x40, 0, 0x40, 0, 0x74, *BASE.to_bytes(4, "big"), 0, 0, 0])
    whole = long_record(0, struct.unpack("<4I", fields), argument=0x85)
    series = [whole, *[long_record(0, [], argument=0x80)] * 199]
    frames = encode(series * 2, RUNTIME, frame_words=40, format=0x10000402)
    for frame in frames[1:-1]:
        frame.step = 9
    imported(join(frames[:2] + frames[3:]))
    result = report()
    assert result["total"] == 17 * (36 + 200) and result["seconds"] == pytest.approx(17 * 0.4)


def test_unknown_frames_and_records_are_skipped():
    frames = encode([[BASE], long_record(40, [2, 4, 6]), [BASE]], RUNTIME)
    frames[2:2] = [stream.Frame(9, 2, [2, 4])]
    frames[3].sequence += 1
    imported(join(frames))
    assert by_address() == {BASE: 2} and report()["losses"]["gaps"] == 0


@pytest.mark.parametrize("data, cause", [
    (b"", "empty"),
    (b"booting\r\n" * 50, "are text"),
    (random.Random(1).randbytes(3).join([b"\x80\0\xf8\0"] * 99), "baud rate"),
    (b"\xf6\xff\x20\xf9" * 20000, "no sound frame"),
    (join(encode([[BASE]] * 200, RUNTIME)[1:-1]), "none of its headers"),
    (join(encode([[BASE]], RUNTIME, format=0x403)), "version 3"),
    (join(encode([[BASE]], RUNTIME, format=0x801)), "64-bit little-endian, and the ELF 32-bit"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_useless_stream_is_explained(data, cause):
    assert cause in imported(data, "--format", "stream", status=1).stderr
    assert not Path("profile.fwprof").exists()


def test_the_fixture_of_version_1_reads_as_it_always_did():
    fwprof("import", ELF, FIXTURES / "stream-v1.bin")
    assert repeated(column(report())) == FIXTURE_COUNTS
    assert column(report("--by", "task"))["worker"] == FIXTURE_COUNTS["minor"]
    assert Counter(stack[-2:] for stack in stacks("profile.fwprof"))["main", "major"] == 1
    assert not any(report()["losses"].values())


def test_the_fixture_of_version_2_reads_as_it_always_did():
    fwprof("import", FIXTURES / "stream-v2.elf", FIXTURES / "stream-v2.bin")
    result = report()
    assert repeated(column(result)) == {"major": 108, "minor": 30, "[masked]": 20}
    assert column(report("--by", "task"))["worker"] == 30
    assert result["seconds"] == pytest.approx(0.1583, abs=1e-4)
    assert result["overhead"] == pytest.approx(0.0031, abs=1e-4)
    assert not any(result["losses"].values())


def test_the_runtime_writes_what_the_specification_says():
    run(build_firmware("sampling/every_record.c", options=["--runtime"]), "--save-stream", "saved")
    data = Path("saved").read_bytes()
    frames = stream.parse(data)
    assert join(frames) == data
    header = stream.header_fields(frames[-1])
    assert (header["format"] & 0xFFFFFF, header["clock_hz"], header["period"]) == (
        0x402, 25000000, 25000)
    assert repeated(column(report())) == pytest.approx(FIXTURE_COUNTS, abs=8)


def split(*flags):
    return build_firmware("sampling/split.c", profile="sample", flags=flags)


def assert_refused(elf, cause):
    Path("profile.fwprof").unlink()
    error = fwprof("import", elf, "saved", status=1).stderr
    assert f"{elf} is not the firmware" in error and cause in error and "--force" in error
    assert not Path("profile.fwprof").exists()
    fwprof("import", elf, "saved", "--force")
    assert cause in warnings(report())["firmware-mismatch"]


def test_another_build_or_another_base_is_refused():
    run(split(), "--save-stream", "saved")
    assert_refused(split("-O0"), "the target has the runtime at")
    script = (ROOT / "boards" / "mps2-an385" / "link.ld").read_text()
    Path("moved.ld").write_text(script.replace("ORIGIN = 0x00000000", "ORIGIN = 0x08000000"))
    assert_refused(split(f"-T{Path('moved.ld').resolve()}"), "and the ELF at 0x080")


def test_a_change_that_moves_nothing_is_refused():
    run(split(), "--save-stream", "saved")
    subtract_one_and_loop, subtract_two_and_loop = b"\x01\x38\xfd\xd1", b"\x02\x38\xfd\xd1"
    code = split().read_bytes()
    assert subtract_one_and_loop in code
    Path("changed.elf").write_bytes(code.replace(subtract_one_and_loop, subtract_two_and_loop))
    assert_refused("changed.elf", "the target has 0x3801 and the ELF 0x3802")


def test_a_build_id_settles_it():
    def with_id(value):
        shutil.copy(build_firmware("sampling/every_record.c", options=["--runtime"], flags=[
            "-DBUILD_ID", f"-Wl,--build-id=0x{value * 16}", "-Wl,--defsym=build_id_note=0x100000",
            "-Wl,--section-start=.note.gnu.build-id=0x100000"]), f"{value}.elf")
        return f"{value}.elf"

    run(with_id("a1"), "--save-stream", "saved")
    assert_refused(with_id("b2"), "build ID begins a1a1a1a1a1a1a1a1, and the ELF's is b2b2")
