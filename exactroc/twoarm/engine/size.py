"""The largest rate of an error, over a margin or a band of the square of (θ1, θ2)."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from operator import attrgetter

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.decision import Decision
from exactroc.core.progress import status_line
from exactroc.engine import zones
from exactroc.numerics import bernstein, surface
from exactroc.numerics.arrays import Bools, Floats
from exactroc.numerics.bernstein import Peak
from exactroc.numerics.decimals import Proportion
from exactroc.numerics.surface import Block, SegmentSum, SquareSum
from exactroc.numerics.windows import binomial_window
from exactroc.twoarm.engine import rational
from exactroc.twoarm.engine.common_size import over_common_proportions
from exactroc.twoarm.engine.layout import EdgeLayout, Layout
from exactroc.twoarm.engine.margin import EVERYWHERE, Band, Margin, Search
from exactroc.twoarm.engine.sequential import SequentialStudy
from exactroc.twoarm.engine.study import Study
from exactroc.twoarm.engine.tiles import TILE, Place, check_work, counts_of, refuse_work

_height = attrgetter("height")


def largest_rate(
    study: Study, bands: Sequence[Band], decision: Decision, search: Search = EVERYWHERE
) -> Peak:
    """Over the union of the bands. Its place is a pair (θ1, θ2). `search` serves one margin."""
    chosen = np.asarray(int(decision) == zones.DECISIONS)
    if not bands:
        return Peak(0.0, None)
    if _have_inside(bands):
        check_affordable(study, bands)
    if _have_inside(bands) and all(_peaks_on_margin(study, chosen, band) for band in bands):
        bands = [Band(margin, margin) for band in bands for margin in band.margins]
    if all(band.is_line and band.margins[0].is_equality for band in bands):
        peak = over_common_proportions(study, chosen, search)
    else:
        peak = _over_bands(study, chosen, bands, search)
    return peak._replace(height=min(peak.height, 1.0))


def exact_size(study: Study, bands: Sequence[Band], decision: Decision) -> Fraction:
    """The size as a fraction, for settling a tie with a decimal, or a ValueError.

    Off θ1 = θ2 that is found only where such ties arise: at an end or the middle of a margin.
    """
    if decision == Decision.REJECT and bands[0].is_line and bands[0].margins[0].is_equality:
        return rational.size(study)
    pairs = [
        tuple(theta.p for theta in margin.at(Proportion(share, 1 - share), Fraction))
        for band in bands
        for margin in band.margins
        for share in (Fraction(0), Fraction(1, 2), Fraction(1))
    ]
    rates = rational.masses(study, pairs)[int(decision) == zones.DECISIONS].sum(axis=(0, 2))
    best = max(rates, default=0)
    if best < largest_rate(study, bands, decision).height - bernstein.GAP:
        raise ValueError("this size need not be rational")
    return Fraction(best)


def _is_corner(layout: EdgeLayout, chosen: Bools, *, upper: bool) -> bool:
    """Whether the chosen zones hold every table above and left of one of theirs, or the reverse.

    Above is a larger y1, and left a smaller y2.
    """
    edges = layout.edges()
    starts, stops = edges[:-1][chosen], edges[1:][chosen]
    count = (stops - starts).sum(axis=0)
    edge = edges[-1] - count if upper else edges[0] + count
    at_one_end = (starts == stops) | (starts >= edge if upper else stops <= edge)
    return bool(at_one_end.all() and np.isin(np.diff(edge), (0, 1)).all())


def _peaks_on_margin(study: Study, chosen: Bools, band: Band) -> bool:
    """Whether the band has one margin, and the rate only rises toward it.

    It does if turning a failure in one arm, or a success in the other, never loses the decision.
    """
    if len(band.margins) != 1:
        return False
    upper = band.low is None
    return all(
        isinstance(layout, EdgeLayout)
        and _is_corner(layout, stops & chosen, upper=upper)
        and (layout is study.layouts[-1] or _is_corner(layout, stops & ~chosen, upper=not upper))
        for layout, stops in zip(study.layouts, study.stops, strict=True)
    )


def _meets(
    bands: Sequence[Band], theta1: tuple[Floats, Floats], theta2: tuple[Floats, Floats]
) -> Bools:
    return np.asarray(np.logical_or.reduce([band.meets(theta1, theta2) for band in bands]))


def _proportions_by_tile(n: int, log_tail: float) -> tuple[Floats, Floats]:
    """The least and greatest proportion under which each tile's counts carry probability."""
    steps = math.ceil(16 * math.sqrt(n))
    theta = bernstein.at_angles(np.arange(steps + 1), steps).p
    first, last = binomial_window(n, theta, log_tail)
    starts = np.arange(0, n + 1, TILE)
    below, beyond = np.searchsorted(last, starts) - 1, np.searchsorted(first, starts + TILE)
    return theta[np.maximum(below, 0)], theta[np.minimum(beyond, steps)]


def _probable_tiles(layout: Layout, bands: Sequence[Band], log_tail: float) -> Bools:
    (low, high), second = (_proportions_by_tile(n, log_tail) for n in layout.arms)
    return _meets(bands, (low[:, None], high[:, None]), second)


def _tiles_in_zones(layout: EdgeLayout, chosen: Bools, shape: tuple[int, ...]) -> Bools:
    """The tiles that the chosen zones may reach."""
    starts, stops = layout.runs(chosen.tolist(), layout.arms.totals)
    rows, columns = np.indices(shape, sparse=True)
    firsts = np.arange(0, starts.shape[1], TILE)
    reached = np.zeros(shape, dtype=bool)
    for start, stop in zip(starts, stops, strict=True):
        some = start < stop
        least = np.minimum.reduceat(np.where(some, start // TILE, shape[0]), firsts)
        most = np.maximum.reduceat(np.where(some, (stop - 1) // TILE, -1), firsts)
        for step in (0, 1):  # a tile's diagonals span two tiles' width
            which = np.minimum(rows + columns + step, firsts.size - 1)
            reached |= (least[which] <= rows) & (rows <= most[which])
    return reached


def _places(tiles: Bools) -> set[Place]:
    rows, columns = np.nonzero(tiles)
    return set(zip(rows.tolist(), columns.tolist(), strict=True))


def _checked_tiles(study: Study, bands: Sequence[Band]) -> list[Bools]:
    """For each look, the tiles that carry probability in the bands. Refuses too many."""
    arms = study.arms
    study.layouts[-1].check_reach(arms.totals)
    if arms.total > limits.MAX_TOTAL_FOR_SIZE:
        _refuse(study, f"{limits.MAX_TOTAL_FOR_SIZE:,} trials in all")
    if _have_inside(bands) and math.prod(arms) > limits.MAX_ARM_FOR_SIZE_OVER_BAND**2:
        _refuse(study, f"{limits.MAX_ARM_FOR_SIZE_OVER_BAND:,} an arm")
    probable = [_probable_tiles(layout, bands, study.log_tail) for layout in study.layouts]
    study.check_asked(
        min(int(tiles.sum()) * TILE**2, layout.arms.tables)
        for tiles, layout in zip(probable, study.layouts, strict=True)
    )
    if isinstance(study, SequentialStudy):
        if probable[-1].sum() > limits.MAX_TILES:
            refuse_work(study.looks)
        check_work(study.looks, [layout.arms for layout in study.layouts], map(_places, probable))
    return probable


def check_affordable(study: Study, bands: Sequence[Band]) -> None:
    """Refuse, before any region is found, a study too large even if its rate peaks on a margin."""
    margins = {margin for band in bands for margin in band.margins}
    if len(margins) != 1:
        _checked_tiles(study, bands)
    elif not (margin := margins.pop()).is_equality:
        _checked_tiles(study, [Band(margin, margin)])
    elif isinstance(study, SequentialStudy):
        study.null_bands([layout.arms.totals for layout in study.layouts])
    else:
        study.layouts[0].check_reach(study.arms.totals)


def _have_inside(bands: Sequence[Band]) -> bool:
    return not all(band.is_line for band in bands)


def _blocks(study: Study, chosen: Bools, probable: list[Bools]) -> Iterator[Block]:
    """The share of the paths to each table of these tiles that end there with the decision."""
    if isinstance(study, SequentialStudy):
        for look, rows, columns, zone, share in study.walk(list(map(_places, probable))):
            if chosen[zone]:
                yield Block(study.layouts[look].arms, rows, columns, share)
        return
    (tiles,), (layout,) = probable, study.layouts
    if isinstance(layout, EdgeLayout):
        tiles &= _tiles_in_zones(layout, chosen, tiles.shape)
    if tiles.sum() > limits.MAX_TILES_FOR_SIZE:
        _refuse(study, f"{limits.MAX_TILES_FOR_SIZE * TILE**2:.1g} probable tables")
    for row, column in np.argwhere(tiles).tolist():
        rows, columns = counts_of(row, layout.arms.n1), counts_of(column, layout.arms.n2)
        if (taken := chosen.take(layout.zones(rows, columns))).any():
            yield Block(layout.arms, rows, columns, taken.astype(float))


def _refuse(study: Study, most: str) -> None:
    allowed = f"small enough for at most {most}, to bound a rate over this null"
    raise ValueError(checks.complaint("n", study.arms.n1, allowed))


def _peak_along(margin: Margin, total: SegmentSum, level: float) -> Peak:
    peak = bernstein.peak([total.values], level)
    return peak._replace(place=tuple(float(theta.p) for theta in margin.at(peak.place)))


def _keep_near(
    stretch: tuple[float, float], margin: Margin, study: Study, probable: list[Bools]
) -> None:
    """Strike out the tiles that carry no probability along this stretch of the margin."""
    shares = np.array(stretch)
    first, last = margin.at(Proportion(shares, 1 - shares))[1].p
    for tiles, layout in zip(probable, study.layouts, strict=True):
        low, high = _proportions_by_tile(layout.arms.n2, study.log_tail)
        tiles &= (low <= last) & (first <= high)


def _over_bands(study: Study, chosen: Bools, bands: Sequence[Band], search: Search) -> Peak:
    arms, probable = study.arms, _checked_tiles(study, bands)
    if len(bands) == 1 and bands[0].is_line:
        _keep_near(search.stretch, bands[0].margins[0], study, probable)
    else:
        search = EVERYWHERE
    along = {m: SegmentSum(m.nodes(arms.total)) for band in bands for m in band.margins}
    inside = [SquareSum(*arms)] if _have_inside(bands) else []
    with status_line() as show:
        for block in _blocks(study, chosen, probable):
            show(f"Bounding the rate over the null: n = {block.sizes[0]:,}, y1 = {block.rows[0]:,}")
            for total in (*along.values(), *inside):
                total.add(block)
    peaks = [_peak_along(*each, search.level) for each in along.items()]
    on_margins = max(peaks, key=_height, default=Peak(0.0, None))
    if not inside:
        return on_margins
    return surface.maximum_inside(inside[0].values, partial(_meets, bands), on_margins)
