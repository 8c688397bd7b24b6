"""The HTML view: what goes into the page, and through tests/browser/view.mjs, how it behaves."""

import json
import re
from pathlib import Path

from support.browser import run_in_browser
from support.capture_file import ASLEEP, Capture
from support.fwprof import column, fwprof, report
from support.large_profile import many_stacks

SOURCE = """\
int crc(const char *p, int n) {
    int sum = 0;
    while (n--) sum = mix(sum, *p++);
    return sum; /* <b>done</b> */
}
""" + "\n" * 50 + "int secret;\n"


def small(mixing, returning, sending, steering, checking, folder="", **metadata):
    capture = Capture(**metadata)
    mix = capture.place(("mix", f"{folder}mix.h", 1, 1), ("crc", f"{folder}app.c", 1, 3))
    end = capture.place(("crc", f"{folder}app.c", 1, 4))
    main, send, steer = (capture.place((name, "moved.c", 1, 2))
                         for name in ["main", "send", "steer"])
    for stack, weight in [([send, mix], mixing), ([send, end], returning), ([send], sending),
                          ([steer], steering), ([steer, end], checking)]:
        capture.sample([main, *stack], weight, task="net" if send in stack else "motor")
    return capture


def write_sources():
    Path("app.c").write_text(SOURCE)
    Path("mix.h").write_text("int mix(int a, int b) { return a ^ b; }\r\n")


def data_of(*options):
    page = fwprof("export", "--format", "html", "-o", "-", *options).stdout
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.S)[1])


def test_in_the_browser():
    write_sources()
    small(5000, 1000, 1000, 2000, 1000, dropped_samples=3).warn(
        "stopped", "the timer was stopped").save("small.fwprof")
    old = small(1000, 500, 500, 2000, 505, folder="before/", rate=500)
    old.sample([old.place(("main", "moved.c", 1, 2)), "legacy"], 250, task="net").save("old.fwprof")
    Capture(rate=0).call("main", "crc", 1234).save("calls.fwprof")
    timed = Capture(unit="ticks", rate=1e6, has_call_times=True).sample("crc", 300)
    timed.call("main", "crc", 100, 300, 300, 7, flags=1)
    timed.sample("long_" * 30, 0).call("main", "long_" * 30, 1, flags=1).save("timed.fwprof")
    Capture().sample("crc", 7000).sample("send", 1000).sample("steer", 4000).save("flat.fwprof")
    sleepy = Capture().sample(["idle", "tick"], 100, task="idle").sample(["main"], 200, task="net")
    sleepy.sample(["idle", "wait"], 700, task="idle", flags=ASLEEP).save("sleepy.fwprof")
    assert column(report("sleepy.fwprof", "--by", "task")) == {"[sleep]": 700, "net": 200,
                                                               "idle": 100}
    template = "app::tree<" + "std::pair<int, char>, " * 40 + "int>::operator()(int&) const"
    Capture().sample(template, 1).save("template.fwprof")
    Path("template.json").write_text(json.dumps(template))
    many_stacks(100_000).save("large.fwprof")
    hottest = report("large.fwprof")["rows"][0]
    Path("large.json").write_text(json.dumps({"hottest": hottest["name"],
                                              "count": f"{hottest['self']:,}"}))
    needle = Capture().sample(["main", "work"], 999_999)
    needle.sample(["main", "rare", "rarer", "needle"], 1).save("needle.fwprof")
    namesakes = Capture()
    divide = namesakes.place(("operator/(a*2, b%2f)", "a.c", 1, 2))
    namesakes.sample([divide, "init@a.c"], 3).sample([divide, "init@b.c"], 1)
    namesakes.save("namesakes.fwprof")
    for name, weight in [("short", 1234), ("long", 123_456)]:
        Capture().sample(["main", "HAL_RCCEx_PeriphCLKConfig"], weight).save(f"{name}.fwprof")
    fwprof("export", "long.fwprof", "--base", "short.fwprof", "-o", "long-names.html")
    for name in ["small", "calls", "timed", "template", "large", "sleepy", "needle", "namesakes"]:
        fwprof("export", f"{name}.fwprof", "-o", f"{name}.html")
    fwprof("export", "small.fwprof", "--base", "old.fwprof", "-o", "change.html")
    fwprof("export", "small.fwprof", "--base", "flat.fwprof", "-o", "from-flat.html")
    fwprof("export", "flat.fwprof", "--base", "small.fwprof", "-o", "to-flat.html")
    fwprof("export", "small.fwprof", "--task", "motor", "-o", "filtered.html")
    run_in_browser("view.mjs")


def test_only_the_source_near_the_samples_is_in_the_page():
    write_sources()
    small(1, 1, 1, 1, 1).save()
    text = json.dumps(data_of())
    assert "return sum" in text and "secret" not in text
    assert "return sum" not in json.dumps(data_of("--no-source"))


def test_source_that_has_moved_is_found_by_a_mapping():
    write_sources()
    small(1, 1, 1, 1, 1, folder="/build/agent/").save()
    assert "return sum" in json.dumps(data_of("--source-map", "/build/agent=."))


def test_heat_counts_recursion_once():
    capture = Capture()
    call, work = (capture.place(("walk", "app.c", 1, line)) for line in (2, 3))
    capture.sample([call, call, call, work], 7).sample([call, call], 2).sample([work], 1).save()
    assert {heat["line"]: (heat["self"], heat["total"]) for heat in data_of()["heat"]} == {
        2: (2, 9), 3: (8, 8)}


def test_inlined_functions_can_have_rows_of_their_own():
    small(5, 1, 1, 1, 1).save()
    data = data_of("--inline")
    for number, routine in enumerate(data["routines"]):
        lines = [heat for heat in data["heat"] if heat["routine"] == number]
        assert sum(heat["self"] for heat in lines) == routine["self"]
    assert {routine["name"]: routine["self"] for routine in data["routines"]}["mix"] == 5


def test_estimated_totals_are_the_reports_though_there_are_tasks():
    capture = Capture().sample("leaf", 100, task="net").sample("other", 900, interrupt=15)
    capture.call("left", "leaf", 1).call("right", "leaf", 3).save()
    assert {routine["name"]: routine["total"] for routine in data_of()["routines"]
            if routine["kind"] == "code"} == column(report(), "total")


def test_a_range_is_named_in_the_page():
    small(1, 1, 1, 1, 1).save()
    assert data_of()["selection"] == ""
    assert data_of("--range", "0", "0x100000")["selection"].startswith("0x0 <= pc < 0x100000")


def test_tasks_are_compared_only_where_both_captures_have_them():
    Capture().sample(["main", "work"], 10, task="net").save()
    Capture().sample(["main", "work"], 10).save("old.fwprof")
    data = data_of("--base", "old.fwprof")
    assert data["stacks"] == data["old"]["stacks"]


def test_a_base_in_another_unit_is_refused():
    Capture().sample(["main"], 1).save()
    Capture(unit="instructions").sample(["main"], 1).save("old.fwprof")
    result = fwprof("export", "--base", "old.fwprof", "-o", "out.html", status=1)
    assert "instructions" in result.stderr and not Path("out.html").exists()
