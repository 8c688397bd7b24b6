"""What `make demo` runs."""

import os
import subprocess
from pathlib import Path

from support.fwprof import FWPROF, ROOT


def test_the_demo_shows_the_table_and_the_stacks_and_writes_the_page_with_source():
    quick = {**os.environ, "DEMO_ROUNDS": "1", "DEMO_OPTIMISATION": "-O0"}
    result = subprocess.run([ROOT / "tools" / "demo", FWPROF, "a folder"], env=quick, text=True,
                            capture_output=True)
    assert result.returncode == 0, result.stderr
    table, tree = result.stdout.split("$ fwprof report --tree")
    assert "1 rounds, 5 lines rejected" in table and "nothing lost" in table and "duk_" in table
    assert "run_workload" in tree
    assert "DUK_ASSERT(" in Path("profile.html").read_text()
