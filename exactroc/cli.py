"""The `exactroc` command."""

import argparse
import importlib
import itertools
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

import exactroc as er
from exactroc.core.files import same_file
from exactroc.core.text import printable
from exactroc.studies.figures import FORMATS, new_figure, save_figure

AGREES, DISAGREES, UNUSABLE = 0, 1, 2
_STUDIES = {
    "thesis": "reproduce Willemsen's thesis on binomial tests",
    "guide": "reproduce Defazio's guide to the Bayes factor t-test",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="exactroc", description="Exact error rates of tests.")
    parser.add_argument("--version", action="version", version=f"exactroc {er.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in _STUDIES.items():
        study = commands.add_parser(name, help=purpose, description=purpose)
        study.add_argument("folder", metavar="DIR", type=Path, help="where to write; made if new")
        study.add_argument("--format", choices=FORMATS, default="png", help="of the figures")
        study.add_argument(
            "--force",
            action="store_true",
            help="replace files that this command did not write, or that have been changed since",
        )
    check = commands.add_parser(
        "check",
        help="check a CSV file of simulated rates, decisions, p-values or Bayes factors",
        description="Check a CSV file against the exact results. Its columns: method, threshold, n"
        " and the method's other settings; the truth (theta or h for one count, d for a t-test,"
        " theta1 and theta2 for two arms); and either reps with rate or rejections, or each study's"
        " decision, pvalue or bf10, with its outcome (y, t, or y1 and y2) if you have it.",
        epilog="Exit status: 0 agrees, 1 disagrees, 2 unusable input.",
    )
    check.add_argument("file", metavar="FILE", type=Path)
    for flag, metavar, purpose in (
        ("--column", "NAME=HEADING", "the file's own name for a column, as in n=N; NAME= omits it"),
        ("--set", "NAME=VALUE", "a value for every row, as in method=pvalue"),
    ):
        check.add_argument(flag, action="append", default=[], metavar=metavar, help=purpose)
    check.add_argument("-o", "--output", type=Path, help="write it again, with the exact results")
    check.add_argument("--plot", type=Path, help="draw the errors, as PNG, PDF or SVG")
    check.add_argument(
        "--false-alarm",
        type=float,
        default=0.001,
        metavar="P",
        help="the most that the chance of failing correct results may be (default 0.001)",
    )
    check.add_argument(
        "--independent", action="store_true", help="each (n, theta) had draws of its own: pool them"
    )
    return parser


def _pairs(flag: str, given: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in given:
        name, equals, value = map(str.strip, item.partition("="))
        if not equals:
            raise ValueError(f"{flag} must be a name, = and a value, got {item!r}")
        if pairs.setdefault(name, value) != value:
            raise ValueError(f"{flag} must give {name} once, got {pairs[name]!r} and {value!r}")
    return pairs


def _check_destinations(options: argparse.Namespace) -> None:
    if options.plot and options.plot.suffix.lower()[1:] not in FORMATS:
        raise ValueError(f"--plot must end in .png, .pdf or .svg, got {str(options.plot)!r}")
    paths = {"FILE": options.file, "--output": options.output, "--plot": options.plot}
    for first, second in itertools.combinations(filter(paths.get, paths), 2):
        if same_file(paths[first], paths[second]):
            raise ValueError(f"{second} must be another file than {first}, got {paths[second]}")


def _check(options: argparse.Namespace) -> int:
    _check_destinations(options)
    check = er.check_rates(
        options.file,
        columns=_pairs("--column", options.column),
        settings=_pairs("--set", options.set),
        false_alarm=options.false_alarm,
        independent=options.independent,
    )
    if options.output:
        check.to_csv(options.output)
    if options.plot:
        figure = new_figure(6.5, 4)
        check.plot(figure.subplots())
        save_figure(figure, options.plot)
    print(check)  # last, since a pipe may close early
    return AGREES if check.ok else DISAGREES


def _reproduce(options: argparse.Namespace) -> int:
    study = importlib.import_module(f"exactroc.studies.{options.command}")
    print(printable(str(study.write(options.folder, format=options.format, force=options.force))))
    return AGREES


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _check(options) if options.command == "check" else _reproduce(options)
    except (ValueError, OSError, ImportError) as error:
        print(f"exactroc {options.command}: {error}", file=sys.stderr)
    except Exception:  # Python's own exit status for a crash would read as a disagreement
        traceback.print_exc()
    return UNUSABLE
