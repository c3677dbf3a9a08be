"""Keeps the caller's floating-point settings out of the library, and its results read-only."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property, wraps
from types import FunctionType
from typing import Any, ParamSpec, TypeVar

import numpy as np
from scipy import special

from exactroc.core.text import with_long_fractions

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_inside = ContextVar("inside exactroc", default=False)
_NUMPY_DEFAULTS = {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
_SCIPY_DEFAULTS = dict.fromkeys(special.geterr(), "ignore") | {"memory": "raise"}
_ENTRY_POINTS = ("__init__", "__post_init__", "__repr__", "__contains__", "__len__", "_summary")


def isolated(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Run under numpy's and scipy's default handling of floating-point errors.

    Tail probabilities underflow all the time, which `numpy.errstate(all="raise")` makes an error.
    """

    @wraps(function)
    def with_default_errors(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        if _inside.get():
            return function(*args, **kwargs)
        token = _inside.set(True)
        try:
            if np.geterr() == _NUMPY_DEFAULTS and special.geterr() == _SCIPY_DEFAULTS:
                return function(*args, **kwargs)
            with np.errstate(all="warn", under="ignore"), special.errstate(all="ignore"):
                return function(*args, **kwargs)
        finally:
            _inside.reset(token)

    return with_default_errors


class Isolated:
    """The public methods of every subclass are `isolated`."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name, member in list(vars(cls).items()):
            if isinstance(member, FunctionType) and (name[0] != "_" or name in _ENTRY_POINTS):
                setattr(cls, name, isolated(member))


def read_only(value: Any) -> Any:
    """An array, or the arrays of a tuple or of a table, as views that cannot be written to."""
    if type(value) is float:
        return value
    value = with_long_fractions(value)
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    elif type(value) is tuple:
        return tuple(map(read_only, value))
    elif isinstance(value, dict):
        value.update({name: read_only(column) for name, column in value.items()})
    return value


def _giving_read_only(getter: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return isolated(wraps(getter)(lambda instance: read_only(getter(instance))))


class ReadOnly(Isolated):
    """A frozen dataclass whose fields and public properties give read-only arrays."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name, member in list(vars(cls).items()):
            if name[0] != "_" and isinstance(member, cached_property):
                member.func = _giving_read_only(member.func)
            elif name[0] != "_" and isinstance(member, property) and member.fget:
                setattr(cls, name, member.getter(_giving_read_only(member.fget)))

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, value in fields.items():
            if isinstance(value, np.ndarray | dict) and name[0] != "_":
                fields[name] = read_only(value.copy() if isinstance(value, np.ndarray) else value)
