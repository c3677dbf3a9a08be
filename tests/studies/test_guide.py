import csv

import pytest

from exactroc.cli import main
from exactroc.studies import guide
from tests.studies.pages import assert_readable

# What each claim's result must show, and its verdict.
CLAIMS = [
    ("BF10 = 2.5398; integrating over d gives 2.5398", "holds"),
    ("1.07, 1.27, 4.34 times the exact value at n = 100, and 1.007, 1.026, 1.18", "holds in part"),
    ("1.002 times", "holds"),
    ("ever wider normal priors", "holds"),
    ("dividing by it gives 1.002", "does not hold"),
    ("3.094 at n = 57", "holds in part"),
    ("t = 1.9792 gives 0.03577, or 28:1", "does not hold"),
    ("0.2585, 0.1465, 0.03625, 0.004455", "holds"),
    ("0.6379, 0.4093, 0.1229, 0.01804", "holds in part"),
    ("1.27 to 2.35 times", "holds in part"),
    ("n = 9.2e+06; for BF10 = 10 at n = 9.2e+08", "holds in part"),
    ("18.97:1; 1:73.2", "holds in part"),
    ("Nothing to compute", "advice"),
    ("(Non-local)", "holds"),
    ("unimodal symmetric prior", "computed"),
    ("18 of 18", "holds"),
    ("times the p-value", "holds"),
    ("0.0418 and", "holds"),
]


@pytest.mark.slow
def test_the_command(tmp_path):
    assert main(["guide", str(tmp_path), "--format", "pdf"]) == 0

    def rows(name):
        return list(csv.reader((tmp_path / f"{name}.csv").read_text("utf-8").splitlines()))[1:]

    for (_, result, verdict), (shown, expected) in zip(rows("claims"), CLAIMS, strict=True):
        assert shown in result
        assert verdict == expected
    assert [list(map(int, row[1:])) for row in rows("sample_sizes")] == [
        [787, 1519, 1848],
        [199, 336, 422],
        [34, 48, 63],
        [15, 19, 26],
    ]
    page = (tmp_path / "index.html").read_text("utf-8")
    assert_readable(page)
    for name in guide.FIGURES:
        assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert f'src="{name}.png"' in page
        assert (tmp_path / f"{name}.png").exists()
