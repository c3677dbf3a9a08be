"""Writing a file whole or not at all."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def same_file(first: str | os.PathLike[str], second: str | os.PathLike[str]) -> bool:
    """Whether two paths lead to one file, which need not exist yet."""
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return Path(first).resolve() == Path(second).resolve()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path, with the same suffix, whose content goes to `path` on success.

    What stands at `path` stays what it is: a file keeps its mode and its links, and a pipe or a
    device is written to.
    """
    target = Path(path)
    # Renaming a draft over these would leave a plain file, or cut it off from its other names.
    in_place = target.exists() and (not target.is_file() or target.stat().st_nlink > 1)
    with _copied_into(target) if in_place else _renamed_to(target) as draft:
        yield draft


@contextmanager
def _copied_into(target: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield (draft := Path(folder, f"draft{target.suffix}"))
        with draft.open("rb") as source, target.open("wb") as sink:
            shutil.copyfileobj(source, sink)


@contextmanager
def _renamed_to(path: Path) -> Iterator[Path]:
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {target.parent} does not exist")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(path, os.W_OK)):
        raise PermissionError(f"cannot write {path}: it or its folder is read-only")
    draft = target.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        if target.exists():  # before anything is written, so that a private file stays private
            draft.touch()
            with suppress(PermissionError, AttributeError):  # not ours to give, or on Windows
                os.chown(draft, target.stat().st_uid, target.stat().st_gid)
            shutil.copymode(target, draft)
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
