"""`report` on made-up captures, against sums worked out here."""

import json
import random
import re
import subprocess
from collections import Counter

import numpy
import pytest

from support.capture_file import ASLEEP, MASKED, Capture, flat
from support.fwprof import FWPROF, column, fwprof, report, warnings
from support.terminal import on_terminal


def random_stacks(seed):
    draw = random.Random(seed)
    return [([f"f{draw.randrange(12)}" for _ in range(draw.randint(1, 9))], draw.randint(1, 999))
            for _ in range(300)]


def save_stacks(stacks):
    capture = Capture(has_stacks=1)
    for stack, weight in stacks:
        capture.sample(stack, weight)
    capture.save()


def tree_paths(result):
    """Each node's total by its path of names."""
    paths = []
    for node in result["tree"]:
        above = () if node["parent"] is None else paths[node["parent"]]
        paths.append((*above, result["rows"][node["row"]]["name"]))
    return {path: node["total"] for path, node in zip(paths, result["tree"])}


def edges(result, key):
    names = [row["name"] for row in result["rows"]]
    return {(None if edge["caller"] is None else names[edge["caller"]], names[edge["callee"]]):
            edge[key] for edge in result["edges"]}


def test_json_has_the_documented_shape():
    flat({"crc32": 700, "idle": 300}, seconds=1.0, dropped_samples=3, gaps=2).save()
    result = report()
    assert (result["version"], result["unit"], result["method"]) == (1, "samples", "stream")
    assert (result["total"], result["seconds"]) == (1000, 1.0)
    assert result["losses"] == {"dropped_samples": 3, "dropped_calls": 0, "gaps": 2}
    assert "dropped-samples" in warnings(result)
    assert result["rows"][0] == {"name": "crc32", "file": "app.c", "line": 1, "self": 700,
                                 "total": None, "margin": 28, "calls": None, "longest": None,
                                 "size": None}


def test_the_margin_holds_the_truth_95_times_in_100():
    truth = numpy.arange(1, 2001) ** 0.5
    truth /= truth.sum()
    counts = numpy.random.default_rng(1).multinomial(400_000, truth)
    flat({f"f{i}": int(count) for i, count in enumerate(counts)}).save()
    held = [abs(row["self"] - 400_000 * truth[int(row["name"][1:])]) <= row["margin"]
            for row in report()["rows"]]
    assert 0.935 < sum(held) / len(held) < 0.965


@pytest.mark.parametrize("seed", range(3))
def test_totals_edges_and_trees_count_recursion_once(seed):
    stacks = random_stacks(seed)
    save_stacks(stacks)
    own, total, pairs, down, up = (Counter() for _ in range(5))
    for stack, weight in stacks:
        own[stack[-1]] += weight
        total.update(dict.fromkeys(stack, weight))
        pairs.update(dict.fromkeys(zip(stack, stack[1:]), weight))
        for length in range(1, len(stack) + 1):
            down[tuple(stack[:length])] += weight
            up[tuple(stack[::-1][:length])] += weight

    result = report("--calls")
    assert column(result) == own
    assert column(result, "total") == total
    assert edges(result, "total") == pairs
    assert tree_paths(report("--tree")) == down
    assert tree_paths(report("--bottom-up")) == up


def test_trees_as_text():
    save_stacks([(["main", "a", "work"], 900), (["main", "b", "work"], 95), (["main", "c"], 5)])
    down = fwprof("report", "--tree", env={"LC_ALL": "C"}).stdout
    assert re.findall(r"^ *(\d+)\.\d\d%.*? m?s  (.*)", down, re.M) == [
        ("100", "main"), ("90", "|-a"), ("90", "| `-work"), ("9", "`-b"), ("9", "  `-work")]
    assert "Branches under 1% are left out" in down
    up = fwprof("report", "--bottom-up", "--min-percent", 0, env={"LC_ALL": "C"}).stdout
    assert re.findall(r" m?s  (.*)", up) == [
        "work", "|-a", "| `-main", "`-b", "  `-main", "c", "`-main"]


def test_inlined_code_is_charged_as_asked():
    flat({"outer/inner@lib.h": 60, "outer": 30, "other/inner@lib.h": 10}).save()
    assert column(report()) == {"outer": 90, "other": 10}
    assert +Counter(column(report("--inline"))) == {"inner": 70, "outer": 30}
    assert column(report("--by", "file")) == {"lib.h": 70, "app.c": 30}
    assert column(report("--by", "line")) == {"lib.h:10": 70, "app.c:11": 30}


def test_statics_of_one_name_are_told_apart():
    flat({"init@a|uart.c": 3, "init@b|uart.c": 2, "init@spi.c": 1, "main": 1}).save()
    assert len(report()["rows"]) == 4
    text = fwprof("report").stdout
    assert re.findall(r"  (init.*|main)$", text, re.M) == [
        "init (a/uart.c)", "init (b/uart.c)", "init (spi.c)", "main"]


def test_unknown_asleep_and_masked_are_rows():
    (Capture().sample("work", 400).sample(0x1fff0000, 100).sample("idle", 300, flags=ASLEEP)
     .sample([], 50, flags=ASLEEP).sample("unmask", 150, flags=MASKED).save())
    result = report()
    assert column(result) == {"work": 400, "[sleep]": 350, "[masked]": 150, "[unknown]": 100}
    assert set(warnings(result)) == {"unknown-code", "late-samples"}
    assert column(report("--by", "address"))["0x1fff0000"] == 100


def test_one_address_in_every_sample_gets_a_hint():
    flat({"HardFault_Handler": 70_000}).save()
    assert column(report()) == {"HardFault_Handler": 70_000}
    assert "stuck in a fault handler" in fwprof("report").stderr


def test_tasks_and_contexts():
    (Capture(has_stacks=1).sample(["run", "a"], 40, task="net").sample(["run", "b"], 30, task="ui")
     .sample(["run", "c"], 15, task="ui#again").sample(["isr"], 10, task="net", interrupt=15)
     .sample(["idle"], 5, task="idle", flags=ASLEEP).save())
    assert column(report("--by", "task")) == {
        "net": 40, "ui": 30, "ui #2": 15, "[interrupts]": 10, "[sleep]": 5}
    assert column(report("--by", "context")) == {"thread": 85, "SysTick": 10, "[sleep]": 5}
    assert +Counter(column(report("--task", "ui"))) == {"b": 30, "c": 15}
    assert tree_paths(report("--tree", "--by", "task"))["net", "run", "a"] == 40
    assert "the tasks are net, ui" in fwprof("report", "--task", "nope", status=1).stderr


def test_short_stacks_are_marked():
    Capture(has_stacks=1).sample(["main", "f"], 900).sample(["f"], 100, cut=True).save()
    result = report("--tree")
    assert tree_paths(result)["[cut short]", "f"] == 100
    assert "10.0%" in warnings(result)["short-stacks"]


def test_range_is_half_open_and_keeps_each_samples_time():
    flat({0x100: 100, 0x102: 200, 0x104: 700}).save()
    result = report("--by", "address", "--range", "0x100", "0x104")
    assert column(result) == {"0x100": 100, "0x102": 200}
    assert (result["rate"], result["seconds"]) == (1000, 1)
    assert "300 ms" in fwprof("report", "--range", "0x100", "0x104").stdout
    assert "no samples are in the range" in fwprof("report", "--range", 1, 2, status=1).stderr


def test_merging_weights_by_rate():
    fast = flat({"a": 3000, "b": 1000}, rate=4000).save("fast")
    slow = flat({"b": 500, "c": 500}, rate=1000).save("slow")
    merged = report(fast, slow)
    assert column(merged) == {"a": 3000, "b": 3000, "c": 2000}
    assert (merged["seconds"], merged["rate"]) == (2, 4000)
    assert column(report(fast, fast)) == {"a": 6000, "b": 2000}
    unweighted = report(flat({"a": 3000, "b": 3000, "c": 2000}).save("plain"))
    assert column(merged, "margin")["c"] > column(unweighted, "margin")["c"]


@pytest.mark.parametrize("other, cause", [
    ({"identity": "9999"}, "different firmware"),
    ({"unit": "instructions"}, "counts instructions"),
    ({"rate": 0}, "has no rate")])
def test_merging_says_why_it_cannot(other, cause):
    files = flat({"a": 1}).save("one"), flat({"a": 1}, **other).save("two")
    assert cause in fwprof("report", *files, status=1).stderr


def test_totals_from_call_counts_are_estimates_and_survive_cycles():
    (flat({"main": 100, "a": 100, "b": 100, "even": 200, "odd": 100, "leaf": 400})
     .call(None, "main", 1).call("main", "a", 1).call("main", "b", 1).call("a", "even", 3)
     .call("b", "even", 1).call("even", "odd", 50).call("odd", "even", 46).call("odd", "leaf", 8)
     .call("leaf", "leaf", 5).save())
    result = report("--calls")
    assert result["totals"] == "estimated"
    assert column(result, "calls") == {"main": 1, "a": 1, "b": 1, "even": 50, "odd": 50, "leaf": 13}
    assert column(result, "total") == {
        "main": 1000, "a": 625, "b": 275, "even": 700, "odd": 500, "leaf": 400}
    assert {row["name"] for row in result["rows"] if "cycle" in row} == {"even", "odd"}
    assert edges(result, "calls")["odd", "even"] == 46
    text = fwprof("report", "--calls").stdout
    assert "~Total" in text and "Estimated from the call counts" in text
    assert re.search(r"50  even <cycle 1>\n.* 3    from  a\n", text)


def test_a_timed_total_is_at_least_the_sum_of_its_parts():
    (flat({"main": 100, "sort": 100, "work": 800}, unit="ticks", has_call_times=1)
     .call(None, "main", 1, 100, 700, 700).call("main", "sort", 2, 100, 0)
     .call("sort", "inlined", 900).call("main", "work", 4, 800, 800, 250).save())
    result = report("--calls")
    assert column(result, "total") == {"main": 1000, "sort": 100, "work": 800, "inlined": 0}
    assert column(result, "longest")["main"] == 1000


def test_counting_no_calls_gives_a_hint_and_counts_alone_merge_with_samples():
    flat({"a": 500}, has_calls=1).save("samples")
    assert "-pg" in warnings(report("samples"))["no-calls"]
    Capture(rate=0).call("main", "a", 3).save("counts")
    result = report("counts", "samples")
    assert (result["total"], column(result, "calls")["a"]) == (500, 3)


def test_a_call_chain_as_long_as_the_graph():
    capture = flat({"f50000": 7})
    for index in range(50_000):
        capture.call(f"f{index}", f"f{index + 1}", 1)
    capture.save()
    assert set(column(report(), "total").values()) == {7}


@pytest.mark.parametrize("samples", [{}, {"f": 500}])
def test_calls_with_no_samples_or_no_rate_leave_times_blank(samples):
    flat(samples, rate=0).call("main", "f", 52).save()
    result = report()
    assert (column(result, "calls")["f"], result["seconds"]) == (52, None)
    for view in [], ["--calls"]:
        text = fwprof("report", *view).stdout
        assert "52" in text and not re.search(r"\b(inf|nan|Time)\b", text)


def test_a_view_with_nothing_to_show_says_what_to_do():
    flat({"a": 500, "b": 500}).save()
    assert "-pg" in fwprof("report", "--calls").stderr
    assert "--stacks" in fwprof("report", "--tree").stderr
    assert "task hook" in fwprof("report", "--by", "task").stderr


@pytest.mark.parametrize("view", [[], ["--tree"], ["--bottom-up"], ["--calls"], ["--by", "line"]])
def test_names_are_shortened_only_to_fit_a_terminal(view):
    name = "ns::" + "Vector<漢字, " * 30 + "end>::push_back()"
    deep = [f"level{depth}" for depth in range(60)]
    (Capture(has_stacks=1).sample([*deep, name], 123_456_789).sample(["main"], 98_765_432)
     .call("main", name, 1_234_567_890).save())
    piped = fwprof("report", *view).stdout
    assert name in piped and "\x1b" not in piped
    shown = on_terminal("report", *view)
    assert "\x1b[" in shown and "ns::" in shown or view == ["--by", "line"]
    plain = on_terminal("report", *view, NO_COLOR="1")
    assert "\x1b" not in plain
    assert max(len(line) + len(re.findall("[漢字]", line)) for line in plain.splitlines()) <= 80


def test_a_terminal_gets_a_screenful_and_a_pipe_everything():
    flat({f"f{i}": 100 + i for i in range(100)}).save()
    assert "70 more rows" in on_terminal("report")
    assert len(re.findall(r"  f\d+$", fwprof("report").stdout, re.M)) == 100
    assert len(json.loads(fwprof("report", "--json", "--limit", 3).stdout)["rows"]) == 100


def test_a_closed_pipe_ends_quietly_and_a_full_disk_does_not():
    flat({f"function{i}": 100 for i in range(5000)}).save()
    with subprocess.Popen([FWPROF, "report"], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    with open("/dev/full", "w") as full:
        result = subprocess.run([FWPROF, "report"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1 and "No space left" in result.stderr
