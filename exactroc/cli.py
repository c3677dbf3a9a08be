"""The `exactroc` command."""

import argparse
import importlib
import io
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

import exactroc as er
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
        help="check a CSV file of simulated rates, or of decisions by y",
        description="Check a CSV file against the exact results. Its columns: method, n, threshold,"
        " the method's prior or ROPE, and either theta (or h), reps and rejections (or rate), or y"
        " and decision.",
        epilog="Exit status: 0 agrees, 1 disagrees, 2 unusable input.",
    )
    check.add_argument("file", metavar="FILE", type=Path)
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


def _check(options: argparse.Namespace) -> int:
    if options.plot and options.plot.suffix.lower()[1:] not in FORMATS:
        raise ValueError(f"--plot must end in .png, .pdf or .svg, got {str(options.plot)!r}")
    check = er.check_rates(
        options.file, false_alarm=options.false_alarm, independent=options.independent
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
    print(study.write(options.folder, format=options.format, force=options.force))
    return AGREES


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot hold ≤
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _check(options) if options.command == "check" else _reproduce(options)
    except (ValueError, OSError, ImportError) as error:
        print(f"exactroc {options.command}: {error}", file=sys.stderr)
    except Exception:  # Python's own exit status for a crash would read as a disagreement
        traceback.print_exc()
    return UNUSABLE
