"""Writing a study's files without replacing anyone else's.

The last line of index.html is a comment that names the command and gives a digest of each file that
it wrote. A file that no longer matches its digest is the user's.
"""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path

from exactroc.core.files import replacing
from exactroc.studies.unrecorded import unchanged_files

PAGE = "index.html"
_MOST_NAMED = 6


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _record(command: str, digests: Mapping[str, str]) -> bytes:
    return f"<!-- exactroc {command} wrote {json.dumps(digests, sort_keys=True)} -->\n".encode()


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _own_files(folder: Path, command: str) -> dict[str, str]:
    """The digests of the files that the command wrote, and that are still as it left them."""
    page = _content(folder / PAGE) or b""
    line = re.search(rb"<!-- exactroc %b wrote {(.*)} -->\n" % command.encode(), page)
    if line is None:
        return {name: _digest(text) for name, text in unchanged_files(folder / PAGE, command)}
    own = {}
    for name, digest in re.findall(r'"([\w.]+)": "(\w+)"', line[1].decode("latin-1")):
        content = page.replace(line[0], b"") if name == PAGE else _content(folder / name)
        if content is not None and _digest(content) == digest:
            own[name] = digest
    return own


def _refusal(folder: Path, command: str, names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return (
        f"{folder} holds files that 'exactroc {command}' did not write, or that have been changed "
        f"since: {', '.join(names[:_MOST_NAMED])}{more}. Nothing was written. Choose another "
        "folder, or replace them with --force (force=True in Python)"
    )


def publish(
    folder: Path, command: str, page: str, files: Mapping[str, bytes], *, force: bool
) -> None:
    """Write the files and then the page, or nothing at all if that would lose a user's file."""
    own, files = _own_files(folder, command), {**files, PAGE: page.encode()}
    files[PAGE] += _record(command, own | {name: _digest(new) for name, new in files.items()})
    # A file that already holds the new content loses nothing, as after an interrupted run.
    in_the_way = [
        name
        for name, new in files.items()
        if name not in own and os.path.lexists(folder / name) and _content(folder / name) != new
    ]
    if in_the_way and not force:
        raise FileExistsError(_refusal(folder, command, in_the_way))
    for name in in_the_way:
        if (folder / name).is_dir():
            raise IsADirectoryError(f"{folder / name} is a folder, so nothing was written")
    for name, new in files.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(new)
