"""What each self-contained package must hold."""

import re
import tarfile

from support.fwprof import ROOT


def assert_package_is_whole(folder):
    docs = folder / "share" / "doc" / "fwprof"
    for ours, theirs in (ROOT / "runtime", folder / "share/fwprof"), (ROOT / "docs", docs):
        missing = [path for path in ours.rglob("*")
                   if not (theirs / path.relative_to(ours.parent)).exists()]
        assert missing == []
    assert (docs / "copyright").read_text() == (ROOT / "LICENSE").read_text()

    # No source of a library is named by its path on the builder's machine.
    assert not re.search(rb"/libraries/\w+/work/", next(folder.glob("bin/fwprof*")).read_bytes())

    rows = re.findall(r"^\|.*`(.+)\.txt` \| (.*) \|$", (docs / "third-party.md").read_text(), re.M)
    assert {name for name, _ in rows} == {path.stem for path in docs.glob("licences/*.txt")}
    for name, terms in rows:
        text = (docs / "licences" / f"{name}.txt").read_text()
        for common in re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", text):
            common = common.replace("GPL-2.0", "GPL-2")
            assert (docs / "licences" / "common" / common).stat().st_size > 1000
        if "LGPL" in terms:
            assert any(docs.glob(f"source/libraries/sources/{name}/*.orig.tar.*")), name
    with tarfile.open(docs / "source" / "fwprof.tar.xz") as source:
        assert {"fwprof/host/cli/main.c", "fwprof/tools/build-libraries"} <= set(source.getnames())
