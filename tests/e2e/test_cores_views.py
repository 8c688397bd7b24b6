"""Several cores in reports, filters, merges and exports, from made-up captures."""

import json

import pytest

from support.capture_file import ASLEEP, METADATA, SIGNATURE, Capture, encode, record, split
from support.emulation import stacks
from support.fwprof import by_address, column, fwprof, report


def two_cores(**metadata):
    """One second, in which core 0 is always busy and core 1 for a quarter."""
    capture = Capture(rate=1000, **metadata)
    for tenth in range(10):
        at = tenth / 10
        capture.sample("control", 60, at=at).sample("copy", 40, at=at)
        capture.sample("copy", 25, at=at, core=1).sample("idle", 75, at=at, core=1, flags=ASLEEP)
    return capture


def one_core(core, name, weight, rate=1000, **metadata):
    """Its one function is at the same address as that of any other such capture."""
    capture = Capture(rate=rate, firmware=f"/src/{name}.elf", identity=name, **metadata)
    capture.entries[3].append(encode(0, 0, 1, f"{name}_main"))
    capture.entries[4].append(encode(0x400, 1, 0, 0, 1))
    capture.handler(16, f"{name}_handler").sample(0x400, weight, core=core, interrupt=16)
    return capture


def test_two_cores_for_a_second_are_one_second():
    two_cores().save()
    whole = report()
    assert (whole["seconds"], whole["total"], whole["idle"]) == (1, 2000, 0.375)
    assert [(core["core"], core["idle"]) for core in whole["cores"]] == [(0, 0), (1, 0.75)]
    assert column(whole) == {"control": 600, "copy": 650, "[sleep]": 750}
    assert column(report("--by", "core")) == {"core 0": 1000, "core 1": 1000}
    assert set(column(report("--by", "context"))) == {"thread on core 0", "thread on core 1",
                                                      "[sleep]"}
    text = fwprof("report", "--by", "core").stdout
    assert "Cores 0 (100.0% busy), 1 (25.0% busy)" in text and "1,000 Hz a core over 1.00 s" in text


def test_a_filter_gives_one_core_as_if_alone():
    two_cores().save()
    own = report("--core", 1)
    assert (own["seconds"], own["idle"], column(own)) == (1, 0.75, {"copy": 250, "[sleep]": 750})
    assert column(report("--core", 1, "--from", 0.5)) == {"copy": 125, "[sleep]": 375}
    assert "it has cores 0, 1" in fwprof("report", "--core", 2, status=1).stderr


def test_the_timeline_has_a_lane_for_each_core():
    two_cores().save()
    for options, expected in [(("--by", "core"), {"core 0": 0.5, "core 1": 0.125, "[idle]": 0.375}),
                              (("--core", 1), {"copy": 0.25, "[sleep]": 0.75})]:
        drawn = json.loads(fwprof("timeline", "--step", 0.5, "--json", *options).stdout)
        assert [part["shares"] for part in drawn["slices"]] == [expected] * 2


def test_the_gate_needs_idle_time_on_each_core():
    def save(path, first, second):
        capture = Capture(ending=3)
        for core, busy in enumerate([first, second]):
            capture.sample("work", busy, core=core)
            capture.sample("idle", 100000 - busy, core=core, flags=ASLEEP)
        return capture.save(path)

    fwprof("diff", save("a", 70000, 70000), "a", "--fail-above", 5)
    assert "never idle" in fwprof("diff", save("b", 100000, 10000), "b", "--fail-above", 5,
                                  status=1).stderr


def test_calls_know_no_core():
    two_cores().call("control", "copy", 7).save()
    assert column(report(), "calls")["copy"] == 7 and not column(report("--core", 0), "calls")


def test_trees_and_folded_stacks_begin_at_the_core():
    two_cores().save()
    assert stacks("profile.fwprof") == {("core 0", "control"): 600, ("core 0", "copy"): 400,
                                        ("core 1", "copy"): 250, ("core 1", "[sleep]"): 750}
    tree = report("--by", "core", "--tree")
    assert sorted(tree["rows"][node["row"]]["name"] for node in tree["tree"]
                  if node["parent"] is None) == ["core 0", "core 1"]
    assert "core 1" in fwprof("export", "--format", "csv", "--by", "core", "-o", "-").stdout


def test_captures_of_one_core_follow_each_other_and_those_of_two_lie_side_by_side():
    files = [one_core(0, "app", 1000).save("a"), one_core(0, "app", 2000).save("b"),
             one_core(1, "app", 200, rate=100).save("c")]
    merged = report(*files)
    assert (merged["seconds"], merged["rate"]) == (3, 1000)
    assert [core["total"] for core in merged["cores"]] == [3000, 2000]
    own = report(*files, "--core", 1)
    assert (own["seconds"], own["rate"], own["total"]) == (2, 100, 200)
    assert report(two_cores().save("d"), "d")["seconds"] == 2


@pytest.mark.parametrize("order", [1, -1])
def test_different_firmware_at_the_same_address_keeps_its_names(order):
    files = [one_core(0, "app", 700).save("a"), one_core(1, "net", 300).save("b")][::order]
    assert column(report(*files)) == {"app_main": 700, "net_main": 300}
    assert [core["identity"] for core in report(*files)["cores"]] == ["app", "net"]
    assert {row["name"]: row["handler"] for row in report(*files, "--by", "context")["rows"]} == {
        "IRQ 0 on core 0": "app_handler", "IRQ 0 on core 1": "net_handler"}
    other = ["app", "net"][::order][1]
    assert set(column(report(*files, "--by", "address"))) == {"0x400", f"0x400 in {other}.elf"}
    assert report(*files, "--range", 0x400, 0x402)["total"] == 1000
    assert by_address(*files, "--core", 1) == {0x400: 300}
    for command in ["export", "--format", "gmon", "-o", "out"], ["export", "-o", "a.callgrind"]:
        assert "choose with --core N" in fwprof(*command, *files, status=1).stderr
        fwprof(*command, *files, "--core", 1)
    newer = one_core(1, "other", 300).save("c")
    assert "different firmware" in fwprof("report", *files, newer, status=1).stderr


def test_the_file_names_a_cores_firmware_as_the_manual_says():
    capture = one_core(0, "app", 700)
    capture.entries[3].append(encode(1, 0, 1, "net_main"))
    capture.entries[4].append(encode(1 << 56 | 0x400, 1, 1, 0, 1))
    data = capture.handler(1 << 16 | 16, "net_handler").sample(1 << 56 | 0x400, 300, core=3,
                                                               interrupt=16).data()
    field = encode(60, bytes([3, 1]) + encode("cortex-m", "/src/net.elf", "net"))
    with open("profile.fwprof", "wb") as file:
        file.write(SIGNATURE)
        for start, end, kind in split(data):
            file.write(record(kind, data[start + 18:end] + field * (kind == METADATA)))
    assert column(report()) == {"app_main": 700, "net_main": 300}
    own = report("--core", 3, "--by", "context")
    assert (own["firmware"], own["rows"][0]["handler"]) == ("/src/net.elf", "net_handler")
    assert by_address("--core", 3) == {0x400: 300} and column(report("--core", 3)) == {
        "net_main": 300}
    assert "--core N" in fwprof("annotate", "net_main", status=1).stderr
    compared = json.loads(fwprof("diff", "profile.fwprof", "profile.fwprof", "--core", 3,
                                 "--json").stdout)
    assert [row["name"] for row in compared["rows"]] == ["net_main"]
