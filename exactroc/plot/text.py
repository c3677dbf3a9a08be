"""Values as they are written in titles and legends."""

import re
import textwrap
from numbers import Real

from exactroc.core.looks import Looks

_ALL_DIGITS = 17


def as_text(label: str) -> str:
    """matplotlib reads $ as math, and hides a label with a leading underscore."""
    return " " * label.startswith("_") + label.replace("$", r"\$")


def wrapped(text: str, width: int) -> str:
    """Lines of about `width` letters, broken between settings where that is enough."""
    lines: list[str] = []
    for part in re.split(r"(?<=,) (?=[^\W\d])", text):
        if lines and len(lines[-1]) + len(part) < width:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return "\n".join(textwrap.fill(line, width) for line in lines)


def short(value: object, digits: int = 4) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(short(item, digits) for item in value)})"
    if isinstance(value, Looks):
        return f"{value.ns[-1]} in {len(value)} looks" if len(value) > 1 else str(value.ns[0])
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    if isinstance(value, str) or digits >= _ALL_DIGITS:
        return str(value)
    text = str(getattr(value, "__name__", value))  # a function, or a prior with its parameters
    return re.sub(r"\d+\.\d+(e[-+]\d+)?", lambda number: short(float(number[0]), digits), text)


def setting(name: str, value: object, digits: int = 4) -> str:
    """Such as "n = 40", or "θ ~ Beta(2, 1)" for a value that is drawn from a prior."""
    drawn = name in ("θ", "null") and not isinstance(value, Real | tuple | str | None)
    return f"{name} {'~' if drawn else '='} {short(value, digits)}"
