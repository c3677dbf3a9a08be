import csv
import decimal
import random

import numpy as np
import pandas as pd
import pytest

import exactroc as er
from exactroc.cli import main
from exactroc.core import limits

CLEAN = """\
method,n,theta,threshold,prior_a,prior_b,rope_low,rope_high,reps,rate
pvalue,20,0.5,0.05,,,,,1000,0.046
bf,20,0.7,3,1,1.5,,,1000,0.251
ci_rope,1000,0.6,0.95,,,0.45,0.55,1000,0.888
"""
HEADER, *ROWS = CLEAN.splitlines()
IN_R = (
    '"",'
    + ",".join(f'"{name}"' for name in HEADER.split(","))
    + "\n"
    + """\
"1","pvalue",20,0.5,0.05,NA,NA,NA,NA,1000,0.046
"2","bf",20,0.7,3,1,1.5,NA,NA,1000,0.251
"3","ci_rope",1000,0.6,0.95,NA,NA,0.45,0.55,1e+03,0.888
"""
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAME_TABLE = {
    "write.csv": IN_R,
    "write.csv2": IN_R.replace(",", ";").replace(".", ","),
    "write.table": IN_R[3:].replace(",", " "),
    "Excel": "\ufeffMy study; final,,,\r\n,,,\r\n" + CLEAN.upper().replace("\n", "\r\n,,,\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces after quotes": IN_R.replace(",", ", "),
    "percentages": CLEAN.replace("0.046", "4.6%").replace("0.95", "95 %").replace("0.05", "5%"),
    "percent heading": CLEAN.replace("rate", "Rate (%)")
    .replace("0.046", "4.6")
    .replace("0.251", "25.1")
    .replace("0.888", "88.8"),
    "thousands": CLEAN.replace("1000", '"1,000"'),
    "German thousands": GERMAN.replace("1000", "1.000"),
    "fixed decimals": CLEAN.replace(",20,", ",20.000,"),
    "spelled out": CLEAN.replace("pvalue", "P-value")
    .replace("ci_rope", "CI+ROPE")
    .replace("prior_", "Prior."),
    "appended": "\n".join([HEADER, ROWS[0], "# second run", HEADER, *ROWS[1:]]),
    "remarks": "\n".join([HEADER, "# seed, 42", ROWS[0], "# again,,,,,,,,,", *ROWS[1:]]),
    "runs called #1": "\n".join([f"run,{HEADER},note", *(f"#{i},{r}" for i, r in enumerate(ROWS))]),
    "write.table with text": "\n".join(
        line + (' "a first run"' if index else ' "note"')
        for index, line in enumerate(IN_R[3:].replace(",", " ").splitlines())
    ),
    "write.table without quotes": IN_R[3:].replace(",", " ").replace('"', ""),
    "write.table with named rows": "\n".join([HEADER, *("run," + row for row in ROWS)]).replace(
        ",", "\t"
    ),
    "tabs at the end": "\n".join([HEADER, *(row + "," for row in ROWS)]).replace(",", "\t"),
    "signs and dashes": CLEAN.replace(",0.7,", ",+0.7,").replace(",,,,,", ",-,-,-,-,"),
    "protected text": CLEAN.replace(",0.7,", ",'+0.7,").replace(",,,,,", ",'-,'-,'-,'-,"),
    "trailing commas": "\n".join([HEADER, *(row + ",," for row in ROWS)]),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "results.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def outcome(check):
    return check.ok, {name: v.tolist() for name, v in check.table.items() if name != "row"}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_file_as_users_save_it_gives_the_clean_result(name, saved, tmp_path):
    clean = outcome(er.check_rates(saved(CLEAN)))
    check = er.check_rates(saved(SAME_TABLE[name]))
    assert clean[0]
    assert outcome(check) == clean
    check.to_csv(tmp_path / "again.csv")
    assert outcome(er.check_rates(tmp_path / "again.csv")) == clean


def test_frames_and_dicts_give_the_clean_result(saved):
    path = saved(CLEAN)
    frame = pd.read_csv(path)
    narrow = frame.astype(dict.fromkeys(["theta", "threshold", "rate"], "float32"))
    for table in (frame, frame.to_dict("list"), frame.convert_dtypes(), frame.astype(str), narrow):
        assert outcome(er.check_rates(table)) == outcome(er.check_rates(path))


def test_a_polars_frame_gives_the_clean_result(saved):
    frame = pytest.importorskip("polars").read_csv(saved(CLEAN))
    assert outcome(er.check_rates(frame)) == outcome(er.check_rates(saved(CLEAN)))


def test_a_faulty_row_that_starts_with_a_hash_is_checked(saved):
    text = SAME_TABLE["runs called #1"].replace("0.251", "0.751")
    assert er.check_rates(saved(text)).failing.tolist() == [False, True, False]
    assert "are comments: 2, 4" in repr(er.check_rates(saved(SAME_TABLE["remarks"])))


def test_the_callers_decimal_precision_changes_nothing(saved):
    path = saved(CLEAN.replace("0.251", "25.13%"))
    with decimal.localcontext(prec=2), np.errstate(all="raise"):
        assert er.check_rates(path).table["simulated"][1] == 0.2513


@pytest.mark.parametrize("own", ["note", "p_value", "agrees"])
def test_a_rechecked_output_has_only_the_new_verdict(own, saved, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    text = "\n".join([f"{HEADER},{own}", *(f"{row},mine" for row in ROWS)])
    er.check_rates(saved(text)).to_csv(first)
    er.check_rates(saved(first.read_text().replace("0.251", "0.751"))).to_csv(second)
    before, after = pd.read_csv(first), pd.read_csv(second)
    assert list(after) == list(before)
    assert (after[own].tolist(), after.iloc[:, -1].tolist()) == (["mine"] * 3, [True, False, True])


def test_the_plot_never_replaces_the_table(saved, tmp_path):
    both = tmp_path / "out.svg"
    assert (
        main(["check", str(saved(CLEAN)), "-o", str(both), "--plot", f"{tmp_path}/./out.svg"]) == 2
    )
    assert not both.exists()
    both.write_text(CLEAN)
    assert (main(["check", str(both), "--plot", str(both)]), both.read_text()) == (2, CLEAN)


SHORT = "n,h,threshold,reps,rejections,method\n"
UNUSABLE = {
    "the file is empty": "",
    "no rows": HEADER + "\n,,,\n",
    "no header row": "\n".join(ROWS),
    "needs a column 'reps'": CLEAN.replace("reps", "runs"),
    "both mean n": CLEAN.replace("prior_a", "N"),
    "row 3: method must be one of pvalue, bf, ci_rope, hdi_rope, got 'bayes'": CLEAN.replace(
        "bf", "bayes"
    ),
    "row 4: level must be .* got 95": CLEAN.replace("0.95", "95"),
    "row 2: rate must be from 0 to 1 .*% sign.* got 4.6": CLEAN.replace("0.046", "4.6"),
    "row 3: rate must be .* got nothing": CLEAN.replace("0.251", "NA"),
    "row 2: n must be a whole number .* got 20.5": CLEAN.replace("20", "20.5"),
    "row 3: theta must be a number, got '#DIV/0!'": CLEAN.replace("0.7", "#DIV/0!"),
    "row 3: it has 11 cells": CLEAN.replace("0.251", "0,251"),
    "row 3: bf needs both prior_a and prior_b": CLEAN.replace("1.5", ""),
    "row 4: ci_rope needs both rope_low": CLEAN.replace("0.45", ""),
    "row 3: a quotation mark": CLEAN.replace("bf", '"bf'),
    "row 2: reps must be one of 1.000 or 1000": SHORT.replace(",", ";") + "20;0;3;1.000;1;bf",
    "row 2: h must be .* got 2": SHORT + "20,2,3,10,1,bf",
    "row 2: theta must be the proportion": "theta," + SHORT + "0.7,20,0,3,10,1,bf",
    "row 2: rejections must be a whole number from 0 to reps": SHORT + "20,0,3,10,11,bf",
    "row 2: variant must be one of 'c": f"variant,{SHORT}wilson,20,0,0.05,10,0,pvalue",
    "row 2: y must be at most": "method,n,threshold,y,decision\nbf,20,3,21,1",
    "row 2: decision must be reject": "method,n,threshold,y,decision\nbf,20,3,2,NA",
}


@pytest.mark.parametrize("message", UNUSABLE)
def test_unusable_input_names_the_row_and_the_cause(message, saved):
    path = saved(UNUSABLE[message])
    with pytest.raises(ValueError, match=message):
        er.check_rates(path)
    assert main(["check", str(path)]) == 2


def test_size_limit_and_empty_frames(saved, monkeypatch):
    for empty in ({}, pd.read_csv(saved(CLEAN)).iloc[:0]):
        with pytest.raises(ValueError, match="no rows"):
            er.check_rates(empty)
    monkeypatch.setattr(limits, "MAX_TABLE_ROWS", 2)
    with pytest.raises(ValueError, match="at most 2 rows"):
        er.check_rates(saved(CLEAN))


def test_the_command(saved, tmp_path, capsys):
    notes = ["note", "=1+1", "-2.5", "café"]
    text = "\n".join(map(",".join, zip(CLEAN.splitlines(), notes, strict=True)))
    path, output, plot = saved(text, "cp1252"), tmp_path / "out.csv", tmp_path / "errors.svg"
    assert main(["check", str(path), "-o", str(output), "--plot", str(plot)]) == 0
    assert "variant = wilson for ci_rope (1 row)" in capsys.readouterr().out
    rows = list(csv.DictReader(output.read_text("cp1252").splitlines()))
    assert [row["note"] for row in rows] == ["'=1+1", "-2.5", "café"]
    assert float(rows[0]["exact_rate"]) == pytest.approx(5425 / 131072, rel=1e-13)
    assert "<svg" in plot.read_text()
    assert main(["check", str(path), "-o", str(path)]) == 2
    assert path.read_text("cp1252") == text
    assert main(["check", str(saved(CLEAN.replace("0.046", "0.146")))]) == 1
    assert main(["check", str(tmp_path / "absent.csv")]) == 2


@pytest.mark.parametrize(
    "words",
    [
        ("accept", "Undecided", "REJECT"),
        (-1, 0, 1),
        ("FALSE", "FALSE", "TRUE"),
        (0, 0, 1),
        (False, False, True),
        tuple(map(er.Decision, (-1, 0, 1))),
    ],
)
def test_a_table_of_decisions(words, saved):
    codes = np.select([abs(np.arange(21) - 10) >= 5, abs(np.arange(21) - 10) <= 1], [2, 0], 1)
    table = {"method": "bf", "n": 20, "threshold": 3, "y": range(21)}
    decisions = [words[code] for code in codes]
    assert er.check_rates(table | {"decision": decisions}).ok
    decisions[14] = words[2]
    check = er.check_rates(saved(pd.DataFrame(table | {"decision": decisions})[1:].to_csv()))
    assert (check.ok, check.mismatches, check.table["row"].tolist()) == (False, [14], [15])
    assert "leaves out 1 of the" in repr(check)


def test_rows_with_tests_and_sizes_of_their_own():
    rng = random.Random(1)
    rows = [(round(rng.uniform(1, 30), 1), rng.randint(1, 3000), rng.random()) for _ in range(150)]
    table = dict(zip(("threshold", "n", "theta"), zip(*rows, strict=True), strict=True))
    check = er.check_rates(table | {"method": "bf", "reps": 1, "rejections": 1})
    expected = [er.rates(er.BayesFactor(t), n, theta).reject for t, n, theta in rows]
    assert check.exact == pytest.approx(expected, rel=1e-12)


def test_a_study_replaces_the_users_file_only_with_force(tmp_path, capsys, monkeypatch):
    (own := tmp_path / "index.html").write_text("mine")
    assert (main(["guide", str(tmp_path)]), own.read_text()) == (2, "mine")
    assert "--force" in capsys.readouterr().err
    monkeypatch.setattr("exactroc.studies.guide.write", lambda folder, **options: options)
    assert main(["guide", str(tmp_path), "--force"]) == 0
    assert "'force': True" in capsys.readouterr().out
