"""A newcomer's path: clone, `make demo`, the manual's commands, install, and use it elsewhere."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.fwprof import FIRMWARE, ROOT, shares

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# These would run this very test again, take far longer than it, or change this machine.
NOT_RUN = re.compile(r"^(sudo |make (test|bench|lint|dev|sanitize|package|windows)).*$", re.M)


def shell(script, folder, **environment):
    outer = {name: value for name, value in os.environ.items()
             if not name.startswith(("MAKE", "MFLAGS", "FWPROF_"))}
    result = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder, text=True,
                            env={**outer, **environment}, stdin=subprocess.DEVNULL,
                            capture_output=True, errors="replace")
    assert result.returncode == 0, f"{script}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
    return result.stdout


def scripts_of(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with origin/, a repository of the project's files as they are now."""
    folder = tmp_path_factory.mktemp("home")
    names = shell("git ls-files -z --cached --others --exclude-standard", ROOT).split("\0")
    for name in filter(lambda name: (ROOT / name).is_file(), names):
        (folder / "origin" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "origin" / name)
    shell("git init -q -b main; git add -A; "
          "git -c user.name=test -c user.email=test@example.com commit -qm Copy", folder / "origin")
    return folder


@pytest.fixture(scope="module")
def demo(home):
    """What `make demo` prints in a fresh clone, which it leaves in clone/."""
    shell(f"git clone -q {(home / 'origin').as_uri()} clone", home)
    output = shell("make demo", home / "clone")
    shutil.copy(home / "clone" / "profile.fwprof", home / "demo.fwprof")
    return output


@pytest.fixture(scope="module")
def installed(home, demo):
    """Installs into prefix/, unpacks the package into package/, and gives the package's path."""
    shell(f"make install PREFIX={home}/prefix deb", home / "clone")
    package = Path(shutil.copy(next((home / "clone/build/release").glob("*.deb")), home))
    shell(f"dpkg-deb -x {package} package", home)
    return package


@pytest.fixture
def without_checkout(home, installed):
    (home / "clone").rename(home / "hidden")
    yield
    (home / "hidden").rename(home / "clone")


def profile_with(prefix, elf, *options):
    program = prefix / "bin" / "fwprof"
    shell(f"{program} run {elf} --machine mps2-an385 {' '.join(options)}", ".")
    return shares(json.loads(shell(f"{program} report --json", ".")))


def test_the_demo_shows_where_the_time_went(home, demo):
    table, tree = demo.split("$ fwprof report --tree")
    assert re.search(r"\d\.\d\d%.* duk_", table) and "nothing lost" in table
    assert "lines rejected" in table and "run_workload" in tree
    assert "DUK_ASSERT(" in (home / "clone" / "profile.html").read_text()
    assert shell("git status --porcelain", home / "clone") == ""


@pytest.mark.parametrize("page", [page for page in PAGES if page.exists() and scripts_of(page)],
                         ids=lambda page: page.name)
def test_the_commands_of_the_manual_work(home, demo, page):
    clone = home / "clone"
    script = NOT_RUN.sub("true", "".join(scripts_of(page)))
    script = re.sub(r"^make demo\b.*$", f"cp {home}/demo.fwprof profile.fwprof", script, flags=re.M)
    shell(script, clone, PATH=f"{clone}/build/release:{os.environ['PATH']}")


@pytest.mark.parametrize("place", ["prefix", "package/usr"])
def test_an_installed_fwprof_profiles_with_the_checkout_gone(home, without_checkout, place):
    prefix = home / place
    for pattern in ["fwprof/gdb/fwprof.gdb", "man/man1/fwprof.1*", "man/man1/fwprof-record.1*",
                    "bash-completion/completions/fwprof", "zsh/vendor-completions/_fwprof",
                    "fish/vendor_completions.d/fwprof.fish", "doc/fwprof/docs/guides/probe.md"]:
        assert any(path.stat().st_size for path in (prefix / "share").glob(pattern)), pattern
    shutil.copy(FIRMWARE / "gate.c", ".")
    shell(f"{prefix}/share/fwprof/tools/build-firmware --board mps2-an385 --profile sample "
          "-o app.elf gate.c", ".")
    assert profile_with(prefix, "app.elf")["checksum"] == pytest.approx(0.75, abs=0.03)
    assert profile_with(prefix, "app.elf", "--exact")["checksum"] == pytest.approx(0.74, abs=0.02)


def test_the_package_depends_on_every_library_that_it_uses(home, installed):
    depends = re.findall(r"(?:^|, )([\w.+-]+)", shell(f"dpkg-deb -f {installed} Depends", home))
    libraries = re.findall(r"NEEDED +(\S+)", shell("objdump -p package/usr/bin/fwprof", home))
    owned = shell(f"dpkg -L {' '.join(depends)}", home)
    assert len(libraries) > 5
    assert [name for name in libraries if f"/{name}\n" not in owned] == []


@pytest.mark.parametrize("way", ["FetchContent", "find_package"])
def test_an_outside_project_takes_the_runtime_and_no_host_code(home, without_checkout, way):
    shutil.copytree(ROOT / "tests" / "outside", "project")
    option = (f"-DFWPROF_URL={(home / 'origin').as_uri()}" if way == "FetchContent"
              else f"-DCMAKE_PREFIX_PATH={home}/prefix")
    shell(f"cmake -S project -B build -G Ninja {option}; cmake --build build", ".")
    objects = [str(path) for path in Path("build").rglob("*.obj")]
    assert len(objects) > 1
    assert [name for name in objects if "/runtime/" not in name and "app.c" not in name] == []
    assert profile_with(home / "prefix", "build/app.elf", "--duration 0.6")["work"] > 0.95
