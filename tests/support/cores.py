"""What the tests of several cores share."""

from support.fwprof import build_firmware, column, report

SPLITS = [{f"{core}_{name}": share for name, share in
           {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}.items()} for core in ("first", "second")]
TASKS = ["alpha", "beta", "gamma"]


def split(board, *flags, **keywords):
    return build_firmware("cores/split.c", board=board, flags=flags, **keywords)


def assert_tasks_move_between_cores(*capture):
    """Of cores/smp.c: each task is one row, runs on both cores, and has only its own work."""
    whole = report(*capture, "--by", "task")
    assert sorted(row["name"] for row in whole["rows"] if row["name"][0] != "[") == TASKS
    for task in TASKS:
        own = report(*capture, "--task", task)
        assert [core["core"] for core in own["cores"]] == [0, 1]
        assert [name for name in column(own) if name.endswith("_work")] == [f"{task}_work"]
