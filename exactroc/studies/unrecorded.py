"""Recognising the files of exactroc 0.1.0, which kept no record of what it wrote."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

# The fingerprints of its four pages (png, pdf, svg, and no figures) and of its tables.
_FINGERPRINTS = {
    "thesis": (
        "03224749e7 429b583c25 71464508b7 76d15d335d 7bd04b9f84 bce008cf8d da65fa4f5c f87bf8c142 "
    ),
    "guide": (
        "0f055110d2 269109e0ef 31fa621971 344612eda9 34cd14e937 363e71a4e0 6c3168cfdc 7444145ce2 "
        "77a4c0cc8a 872dd1519d 90176c16bf aff0ab92c5 ce44469561 d1eb935a4f f9b5eb800f "
    ),
}
_WHOLE_FIGURE = re.compile(
    rb"\x89PNG.*Matplotlib.*IEND....|%PDF.*Matplotlib.*%%EOF\s*|<\?xml.*Matplotlib.*</svg>\s*", re.S
)
_SECONDS_TO_COPY_A_FOLDER = 2


def _fingerprint(text: bytes) -> str:
    """A digest that ignores line ends and the last digits of numbers, which vary by platform."""

    def rounded(number: re.Match[bytes]) -> bytes:
        return b"%.6g" % round(float(number[0]), 9)

    plain = re.sub(rb"\d+(\.\d+)?(e[-+]\d+)?", rounded, text.replace(b"\r", b""))
    return hashlib.sha256(plain).hexdigest()[:10]


def unchanged_files(page: Path, command: str) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file that the command wrote along with this page.

    A figure's bytes depend on the version of matplotlib. It counts if the page links to it, it is
    as matplotlib leaves a file, and it is no newer than the page, which was written last.
    """
    text, known = page.read_bytes() if page.is_file() else b"", _FINGERPRINTS[command].split()
    if _fingerprint(text) not in known:
        return
    yield page.name, text
    finished = page.stat().st_mtime + _SECONDS_TO_COPY_A_FOLDER
    for name in set(re.findall(r'(?:src|href)="([\w.]+)"', text.decode())):
        path = page.with_name(name)
        content = path.read_bytes() if path.is_file() else b""
        if path.suffix == ".csv":
            if _fingerprint(content) in known:
                yield name, content
        elif _WHOLE_FIGURE.fullmatch(content) and path.stat().st_mtime <= finished:
            yield name, content
