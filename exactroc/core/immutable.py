"""Tests, priors and schedules never change, and pickle as the call that made them."""

import dataclasses
import importlib
import operator
from functools import partial
from typing import Any, ClassVar, Self

from exactroc.core.isolation import Isolated


class _Module:
    """Unpickles as the module of this name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module, (self.name,)


class Immutable(Isolated):
    """A frozen dataclass whose fields are the arguments of its constructor."""

    # The module that users import it from.
    public_module: ClassVar[str] = "exactroc"

    def __reduce__(self) -> tuple[Any, ...]:
        kind: Any = type(self)
        if not dataclasses.is_dataclass(self):
            return object.__new__, (kind,), vars(self)
        arguments = {f.name: getattr(self, f.name) for f in dataclasses.fields(self) if f.init}
        if getattr(importlib.import_module(self.public_module), kind.__name__, None) is kind:
            return operator.methodcaller(kind.__name__, **arguments), (_Module(self.public_module),)
        return partial(kind, **arguments), ()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self
