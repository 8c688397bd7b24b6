"""Runs the programs that read fwprof's exports, and gives their figures by function."""

import html
import re
from collections import Counter

from support.process import output_of

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


def without_zeros(counts):
    return {name: count for name, count in counts.items() if count}


def gprof_text(*arguments):
    return output_of("gprof", *arguments, quiet=True)


def gprof(elf, gmon):
    """The flat profile: each function's own cost in the file's dimension, and its calls."""
    text = gprof_text("--brief", "--flat-profile", elf, gmon)
    costs, calls = Counter(), Counter()
    for cost, count, name in re.findall(
            r"^ *[\d.]+ +[\d.]+ +([\d.]+) +(?:(\d+) +[\d.]+ +[\d.]+ +)?(\S.*)$", text, re.M):
        costs[name] += float(cost)
        calls[name] += int(count or 0)
    return without_zeros(costs), without_zeros(calls)


def pprof(path, *options):
    return output_of("go", "tool", "pprof", *options, path, quiet=True)


def pprof_top(path, *options):
    """Each function's flat and cumulative count."""
    text = pprof(path, "-top", "-nodefraction=0", "-nodecount=1000000", *options)
    flat, cumulative = Counter(), Counter()
    for own, total, name in re.findall(
            r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*?)(?: \((?:partial-)?inline\))?$", text, re.M):
        flat[name] += int(own)
        cumulative[name] += int(total)
    return without_zeros(flat), without_zeros(cumulative)


def callgrind_annotate(path, *options):
    return output_of("callgrind_annotate", "--threshold=100", "--show-percs=no", *options, path,
                     quiet=True)


def callgrind_costs(path, inclusive=False):
    """Each function's cost. File names must hold no colon."""
    text = callgrind_annotate(path, "--auto=no", f"--inclusive={'yes' if inclusive else 'no'}")
    costs = Counter()
    for cost, name in re.findall(r"^ *([\d,]+) +[^:\n]*:(.*?)(?: \[[^\]]*\.elf\])?$", text, re.M):
        costs[name] += int(cost.replace(",", ""))
    return without_zeros(costs)


def flamegraph_boxes(path):
    """The name and the width of each box that flamegraph.pl draws."""
    svg = output_of("perl", FLAMEGRAPH, "--minwidth", "0", path, quiet=True)
    titles = re.findall(r"<title>(.*) \(([\d,]+) samples, [\d.]+%\)</title>", svg)
    return [(html.unescape(name), int(count.replace(",", ""))) for name, count in titles]
