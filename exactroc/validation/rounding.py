"""How far printed numbers may lie from those that were rounded to give them."""

import numpy as np

from exactroc.numerics.arrays import Bools, Floats, Ints

# A float holds no more digits than this for certain.
_MOST_DIGITS = 13


def _is_whole(scaled: Floats) -> Bools:
    return np.asarray(np.abs(scaled - np.rint(scaled)) <= 1e-14 * scaled)


def rounding_of_rates(rates: Floats) -> Floats:
    """How far each rate may lie from the true one.

    Zeros get dropped from the end, so the column's longest values say how it was rounded: to
    decimals or to significant digits, whichever is coarser. A single digit is believed only of
    three or more values, since one or two may be round by chance.
    """
    distinct = np.unique(rates[rates > 0])
    exponents = np.minimum(np.floor(np.log10(distinct)), -1)

    def fewest(digits_before: Floats | int, least: int) -> int:
        for digits in range(least, _MOST_DIGITS):
            if _is_whole(distinct * 10.0 ** np.minimum(digits - digits_before, 300)).all():
                return digits
        return _MOST_DIGITS

    least = 1 if np.sum(distinct < 1) >= 3 else 2
    decimals, significant = fewest(0, least), fewest(exponents + 1, least)
    magnitude = np.minimum(np.floor(np.log10(np.maximum(rates, 1e-300))), -1)
    return np.asarray(10.0 ** np.maximum(-decimals, magnitude + 1 - significant) / 2)


def _decimals(mantissas: Floats) -> Ints:
    """The decimals of numbers in (0.1, 1], without the zeros at their end."""
    digits = np.full(mantissas.size, _MOST_DIGITS)
    rows = np.arange(mantissas.size)
    for count in range(_MOST_DIGITS - 1, -1, -1):
        rows = rows[_is_whole(mantissas[rows] * 10.0**count)]
        digits[rows] = count
    return digits


def unrounded_range(values: Floats) -> tuple[Floats, Floats]:
    """The least and the most that each value can have been before it was printed.

    That is half a unit in its last digit, either way. Zeros get dropped from the end, so a value is
    taken to have at least as many digits as most others between the same two powers of ten. This
    holds whether a column was rounded to decimals, to significant digits or to a cell's width.
    """
    sizes, where = np.unique(np.abs(values), return_inverse=True)
    ordinary = (sizes > 1e-290) & (sizes < 1e290)
    decade = np.ceil(np.log10(sizes[ordinary]) - 1e-15)
    mantissas = sizes[ordinary] / 10.0**decade
    digits = _decimals(mantissas)
    for same_decade in np.split(digits, np.flatnonzero(np.diff(decade)) + 1):
        if same_decade.size:
            np.maximum(same_decade, np.sort(same_decade)[same_decade.size // 2], out=same_decade)
    half_unit = 10.0 ** (decade - digits) / 2
    below = np.where(np.isinf(sizes), 0, sizes / 2)
    below[ordinary] = half_unit
    # 0 may stand for anything below the last digit of the smallest value, or else of 0.00.
    below[sizes == 0] = min(half_unit[0], 0.05) if half_unit.size else 0.005
    above = below.copy()
    power_of_ten = (mantissas > 1 - 1e-14) & (digits > 0)  # to two digits, 10.4 is 10
    above[ordinary] *= np.where(power_of_ten, 10, 1)
    below, above = below[where], above[where]
    return values - np.where(values < 0, above, below), values + np.where(values < 0, below, above)
