"""Text that can always be printed: on any stream, and however long a number is."""

import codecs
import locale
import sys
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

_SPELLED = {"≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "−": "-", "±": "+/-", "×": "x", "·": "*"}
_SPELLED |= {"θ": "theta", "α": "alpha", "β": "beta", "δ": "delta", "σ": "sigma", "π": "pi"}
_SPELLED |= {"∞": "inf", "√": "sqrt", "½": "1/2", "²": "^2", "–": "-", "→": "->"}
# Python's limit on the digits of a printed integer can be set as low as 640.
_ALWAYS_PRINTS = 10**640


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _SPELLED.get(character, ascii(character)[1:-1]), error.start + 1


codecs.register_error("exactroc.spell_out", _spell_out)


def printable(text: str) -> str:
    """The text with what the output cannot hold spelled out, such as >= for ≥ in cp1252.

    The output is stdout, or a file in the default encoding.
    """
    if not text.isascii():
        for encoding in (getattr(sys.stdout, "encoding", None), locale.getpreferredencoding(False)):
            text = text.encode(encoding or "utf-8", "exactroc.spell_out").decode(
                encoding or "utf-8"
            )
    return text


class LongFraction(Fraction):
    """A Fraction that prints in full, past Python's limit on the digits of an integer."""

    __slots__ = ()

    def __str__(self) -> str:
        return f"{Decimal(self.numerator)}/{Decimal(self.denominator)}".removesuffix("/1")

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if spec else str(self)

    def __repr__(self) -> str:
        return f"Fraction({Decimal(self.numerator)}, {Decimal(self.denominator)})"


def with_long_fractions(value: Any) -> Any:
    """A value, or an array, in which every Fraction can be printed."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.frompyfunc(with_long_fractions, 1, 1)(value, out=np.empty_like(value))
    if (
        isinstance(value, Fraction)
        and max(abs(value.numerator), value.denominator) >= _ALWAYS_PRINTS
    ):
        return LongFraction(value)
    return value
