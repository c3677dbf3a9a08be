import csv
import io
import pickle
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import exactroc as er
from exactroc.core.text import with_long_fractions


def θ_rule(y, n):
    return y <= 5 or y >= 14


def printed(value, encoding, monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    print(value)
    return stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_results_tables_and_tests_print_in_any_encoding(encoding, monkeypatch):
    check = er.check_decisions(θ_rule, er.PValue(), 20)
    assert "P(Y > y) for P(Y >= y)" in printed(check, encoding, monkeypatch)
    assert "theta_rule" in printed(er.CustomTest(θ_rule), encoding, monkeypatch)
    assert "P(reject) >= 0.8" in printed([er.sample_size(er.PValue(), 0.7)], encoding, monkeypatch)
    lines = printed(er.Table({"θ": ["≤", "試"]}), encoding, monkeypatch).splitlines()
    assert lines == [" theta", "    <=", "\\u8a66"]


def digits(text):
    top, bottom = (int(Decimal(part)) for part in text.split("/"))
    return Fraction(top, bottom)


def test_a_long_fraction_prints_and_is_written_in_full(tmp_path):
    long = Fraction(3**9000, 2**14500)
    shown = pickle.loads(pickle.dumps(with_long_fractions(long)))
    assert digits(str(shown)) == digits(f"{shown}") == shown == long
    assert repr(shown) in repr(with_long_fractions(np.array([long])))
    er.Table({"rate": [long]}).to_csv(tmp_path / "rate.csv")
    (row,) = csv.DictReader((tmp_path / "rate.csv").read_text().splitlines())
    assert digits(row["rate"]) == long


def test_an_exact_rate_prints_at_any_n():
    found = er.rates(er.PValue(), 14_500, 0.5, exact=True)
    assert digits(str(found.reject)) == found.reject
    assert len(repr(found.reject_by_look)) > 8000


def test_a_fraction_below_every_float_is_not_shown_as_zero():
    assert "near 3.33333e-401" in repr(er.Table({"rate": [Fraction(1, 3 * 10**400)]}))
