"""A study replaces only what it wrote."""

import os
import re

import pytest

from exactroc import Table
from exactroc.studies import study, unrecorded
from exactroc.studies.figures import panels
from exactroc.studies.study import Exhibit, Study


def small_study(command="thesis", rate=0.25):
    def draw():
        figure, (ax,) = panels(size=(1, 1))
        ax.set(xticks=[], yticks=[], title=str(rate))
        return figure

    claims = Table({"claim": ["A"], "exact_result": ["B"], "verdict": ["holds"]})
    return Study(
        **dict.fromkeys(("title", "citation", "finding"), "Text"),
        command=command,
        main_figures=("power",),
        figures={"power": Exhibit(draw, "Power", "Figure 1")},
        tables={
            "rates": Exhibit(lambda: Table({"p": [rate]}), "Rates", "Table 1"),
            "claims": Exhibit(lambda: claims, "Claims", "All"),
        },
        headings={},
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_refused(study, folder, *names):
    before = contents(folder)
    with pytest.raises(FileExistsError, match="--force") as error:
        study.write(folder)
    assert re.search(r"since: (.*?)\. Nothing", str(error.value))[1].split(", ") == list(names)
    assert contents(folder) == before


def test_it_replaces_its_own_files_across_formats_and_without_matplotlib(tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("mine")
    for rate, format in enumerate(["png", "svg", None, "pdf", "svg", None, "png"]):
        monkeypatch.setattr(study, "can_plot", lambda format=format: format is not None)
        small_study(rate=rate).write(tmp_path, format=format or "png")
        assert (tmp_path / "rates.csv").read_text().split() == ["p", str(rate)]
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["rates.csv", "power.png", "index.html"])
@pytest.mark.parametrize("written_before", [False, True])
def test_a_file_that_the_user_made_or_changed_needs_force(tmp_path, name, written_before):
    if written_before:
        small_study().write(tmp_path)
    with (tmp_path / name).open("ab") as file:
        file.write(b"mine")
    assert_refused(small_study(rate=0.5), tmp_path, name)
    small_study(rate=0.5).write(tmp_path, force=True)
    assert not (tmp_path / name).read_bytes().endswith(b"mine")
    small_study().write(tmp_path)


def test_one_study_leaves_the_other_alone(tmp_path):
    small_study("thesis").write(tmp_path)
    assert_refused(small_study("guide", 0.5), tmp_path, "power.png", "rates.csv", "index.html")


@pytest.mark.parametrize("format", ["png", "pdf", "svg"])
def test_a_run_that_ended_before_its_page_can_be_repeated(tmp_path, format):
    small_study().write(tmp_path, format=format)
    whole = contents(tmp_path)
    (tmp_path / "index.html").unlink()
    small_study().write(tmp_path, format=format)
    assert contents(tmp_path) == whole


def test_force_stops_at_a_folder_before_it_writes(tmp_path):
    (tmp_path / "index.html").mkdir()
    with pytest.raises(IsADirectoryError, match=r"index\.html"):
        small_study().write(tmp_path, force=True)
    assert os.listdir(tmp_path) == ["index.html"]


@pytest.fixture
def unrecorded_folder(tmp_path, monkeypatch):
    """As version 0.1.0 left it, on another platform."""
    small_study().write(tmp_path)
    page = b'<img src="power.png">\n<a href="rates.csv">\n'
    known = [unrecorded._fingerprint(text) for text in (page, b"p\n0.25\n")]
    monkeypatch.setitem(unrecorded._FINGERPRINTS, "thesis", " ".join(known))
    (tmp_path / "rates.csv").write_bytes(b"p\r\n0.24999999999999997\r\n")
    (tmp_path / "index.html").write_bytes(page.replace(b"\n", b"\r\n"))
    return tmp_path


def test_a_folder_with_no_record_is_recognised_by_its_content(unrecorded_folder):
    assert_refused(
        small_study("guide", 0.5), unrecorded_folder, "power.png", "rates.csv", "index.html"
    )
    small_study(rate=0.5).write(unrecorded_folder)
    assert "0.5" in (unrecorded_folder / "rates.csv").read_text()


def test_changes_to_a_folder_with_no_record_are_kept(unrecorded_folder):
    (unrecorded_folder / "rates.csv").write_text("p\n0.26\n")
    later = (unrecorded_folder / "index.html").stat().st_mtime + 60
    os.utime(unrecorded_folder / "power.png", (later, later))
    assert_refused(small_study(rate=0.5), unrecorded_folder, "power.png", "rates.csv")
