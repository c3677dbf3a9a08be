"""The manual's tables, links and R examples. Its Python examples run as doctests."""

import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import exactroc as er
from exactroc.cli import main

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


@pytest.mark.parametrize("name", er.__all__)
def test_the_reference_has_each_name_with_its_parameters(name):
    arguments = max(re.findall(rf"`{name}(\(.*?\))?`", page("api")), key=len)
    if name not in ("Test", "Decision"):
        written = re.findall(r"(?:^\(|, )([a-z_]+)(?=[=,)])", arguments)
        assert written == list(inspect.signature(getattr(er, name)).parameters)


def test_the_equivalents_run():
    names = {"er": er, "y": 11, "n": 20, "p": 0.3, "rope": (0.4, 0.6), "a": 2, "b": 5, "t": 2.5}
    names |= {"x": [1, 2, 4], "y1": 11, "y2": 3, "theta": 0.5, "theta1": 0.5, "theta2": 0.2}
    names |= {"z": [0, 3, 9], "mu": 1, "d": 0.5, "ns": [10, 29], "lower": [1, 5], "upper": [6, 6]}
    calls = re.findall(r"`(er\..*?)`", page("equivalents"))
    assert len(calls) > 15
    for call in calls:
        value = eval(call, names)
        if isinstance(value, er.Table):
            assert value.n_rows >= 2
        else:
            assert value.low < 0.5 if "interval" in call else value > 0


def test_links_lead_somewhere():
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", path.read_text("utf-8")):
            assert (path.parent / target).exists(), (path.name, target)


@pytest.mark.skipif(shutil.which("Rscript") is None, reason="needs R")
def test_the_files_that_the_r_examples_write_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for script in re.findall(r"```r\n(.*?)```", page("validating"), re.S):
        subprocess.run(["Rscript", "-"], input=script, text=True, check=True)
    (command,) = re.findall(r"```sh\nexactroc (.*)", page("validating"))
    assert main(shlex.split(command)) == main(["check", "decisions.csv"]) == 0


def test_the_import_loads_nothing_heavy():
    heavy = {"matplotlib", "mpmath", "pandas", "scipy.stats", "exactroc.studies", "exactroc.ttest"}
    heavy |= {"exactroc.validation"}
    code = f"import exactroc, sys; print(*{heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, done.stdout.strip()) == (0, "")
