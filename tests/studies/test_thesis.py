import re
import sys
from fractions import Fraction
from math import comb, sin

import numpy as np
import pytest

import exactroc as er
from benchmarks import rules
from exactroc.cli import main
from exactroc.studies import thesis
from exactroc.studies.thesis.design import HS
from tests.studies.pages import assert_readable


def test_all_rates_and_regions_against_plain_scipy_and_integers():
    table, regions = thesis.table("rates"), {}
    assert table.n_rows == 7280
    for row in table.rows():
        n, prior = row["n"], (row["prior_a"], row["prior_b"])
        settings = {"prior": prior} if row["method"] in ("bf", "hdi_rope") else {}
        key = (row["method"], n, row["threshold"], *settings.values())
        if key not in regions:
            rejects = rules.RIGHT[row["method"]](np.arange(n + 1), n, row["threshold"], **settings)
            ys = np.flatnonzero(rejects).tolist()
            regions[key] = np.array(ys), np.array([float(comb(n, y)) for y in ys])
        y, ways = regions[key]
        lower, upper = row["lower_max"], row["upper_min"]
        assert y.tolist() == [
            *range(0 if lower is None else lower + 1),
            *range(upper or n + 1, n + 1),
        ]
        theta = (1 + sin(row["h"])) / 2
        expected = ways @ (theta**y * (1 - theta) ** (n - y))
        assert abs(row["p_reject"] - expected) <= 1e-12 * expected


# A few words of each claim, what its result must show, and its verdict.
CLAIMS = [
    ("7 heads", "0.171875; 3.2206", "holds"),
    ("Table 1", "9.309, 3.221, 2.421, 2.229, 2.242, 2.367, 1.488, 1.682, 1.201, 1.392", "holds"),
    ("Those thresholds", "At 10 of 10 n under BF10 ≥ threshold, and at 0", "holds in part"),
    ("grows with n", "0.567", "does not hold"),
    ("Symmetric priors", "Beta(5, 5): identical in 56 of 56", "holds"),
    ("Beta(1, 5)", "lower in 56 of 56", "holds"),
    ("Experiment 1", "n = 40: edges (11, 29) by CI, (12, 28) by HDI", "holds"),
    ("differ at 9", "21, 29, 32, 35, 40, 43, 48, 51, 56", "holds"),
    ("Experiment 4", "40, 150, 400", "holds in part"),
    ("reject more", "more at 0 of 14", "does not hold"),
    ("HDI+ROPE point", "56 of the 56 cases. Outside the study", "holds"),
    ("CI+ROPE point", "14 of 14", "holds"),
    ("equals alpha", "0.0273 to 0.0497", "does not hold"),
    ("type I error", "0.0134 to 0.0392", "does not hold"),
    ("Power rises with n", "0.126 at n = 20, 0.093 at n = 30", "holds in part"),
    ("fall with n", "0.0414 to 0.0059; 56 of the 56", "holds in part"),
    ("critical Bayes factor", " 0 raise it", "does not hold"),
    ("Conjecture", "840 of the 840", "holds"),
    ("Left open", "HDI+ROPE 0.85", "computed"),
]


def test_claims():
    for row, (words, result, verdict) in zip(thesis.table("claims").rows(), CLAIMS, strict=True):
        assert words in row["claim"]
        assert result in row["exact_result"]
        assert row["verdict"] == verdict


def test_the_follow_up_table_has_the_edge_of_a_plain_sum():
    row = next(row for row in thesis.table("follow_up").rows() if row["n"] == 40)
    tail = sum(Fraction(comb(40, y), 2**40) for y in range(row["hdi_lower_max"] + 1))
    assert er.rates(er.HDIRope(rules.ROPE), 40, 0.5, exact=True).reject == 2 * tail


@pytest.mark.slow
def test_the_command_writes_all_that_its_page_links_to(tmp_path, capsys):
    assert main(["thesis", str(tmp_path / "new" / "out"), "--format", "svg"]) == 0
    folder = tmp_path / "new" / "out"
    linked = set(re.findall(r'(?:src|href)="([^"#]+)"', (folder / "index.html").read_text("utf-8")))
    assert linked == {f"{name}.svg" for name in thesis.FIGURES} | {
        f"{t}.csv" for t in thesis.TABLES
    }
    assert {path.name for path in folder.iterdir()} == linked | {"index.html"}
    assert "index.html" in capsys.readouterr().out

    page = (folder / "index.html").read_text("utf-8")
    order = ['class="finding"', 'src="roc_1.svg"', 'src="roc_4.svg"', "<nav>", "<table"]
    assert sorted(order, key=page.index) == order
    assert page.count('class="verdict no"') == 1 + [v for *_, v in CLAIMS].count("does not hold")
    assert "Show the first 20 of 7,280 rows" in page
    assert_readable(page)


@pytest.mark.parametrize(
    ("name", "panel", "hs"), [("roc_3", 0, None), ("roc_by_effect_3", 2, [0.4])]
)
def test_the_roc_figures_show_the_table_of_rates(name, panel, hs):
    rates = thesis.table("rates")
    lines = thesis.figure(name).axes[panel].get_lines()
    assert len(lines) == 4 * 7
    (line,) = (line for line in lines if line.get_label() == "n = 50, Bayes factor")
    chosen = (rates["prior_a"] > rates["prior_b"]) & (rates["n"] == 50) & (rates["method"] == "bf")
    fpr, *tprs = (rates["p_reject"][chosen & (rates["h"] == h)] for h in [0, *(hs or HS[1:])])
    np.testing.assert_allclose(line.get_data(), [fpr[::-1], np.mean(tprs, axis=0)[::-1]])


def test_without_matplotlib_the_tables_are_written_and_the_extra_named(tmp_path, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("matplotlib")] + ["matplotlib"]:
        monkeypatch.setitem(sys.modules, name, None)
    assert "exactroc[plot]" in thesis.write(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".csv", ".html"}
    sweep = er.sweep(er.PValue(), [20, 30], [0.5, 0.6])
    for draw in (er.rates(er.PValue(), 20, 0.5).plot, sweep.plot, lambda: thesis.figure("priors")):
        with pytest.raises(ImportError, match=r"exactroc\[plot\]"):
            draw()


def test_a_figure_that_fails_to_write_leaves_no_file(tmp_path):
    from exactroc.studies.figures import save_figure

    figure = thesis.figure("binomial")
    figure.suptitle(r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        save_figure(figure, tmp_path / "figure.svg")
    assert not list(tmp_path.iterdir())


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ValueError, match=r"'roc_1'.*got 'roc'"):
        thesis.figure("roc")
