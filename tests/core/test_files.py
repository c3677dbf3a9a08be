import os
import stat

import pytest

from exactroc.core.table import Table


class Unprintable:
    def __str__(self):
        raise OSError("the disk is full")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "rates.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="disk is full"):
        Table({"x": ["fine", Unprintable()]}).to_csv(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


TABLE, WRITTEN = Table({"x": [1]}), b"x\r\n1\r\n"
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")


@on_posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_keeps_its_mode(tmp_path, mode):
    path = tmp_path / "rates.csv"
    path.touch()
    path.chmod(mode)
    TABLE.to_csv(path)
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (mode, WRITTEN)


@on_posix
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_keeps_its_links(tmp_path, link):
    path, other = tmp_path / "rates.csv", tmp_path / "other.csv"
    path.write_text("old")
    link(path, other)
    TABLE.to_csv(other)
    assert (other.samefile(path), path.read_bytes()) == (True, WRITTEN)


@on_posix
def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        TABLE.to_csv(path)
        assert (path.is_fifo(), reader.read()) == (True, WRITTEN)


def test_a_read_only_file_is_left_alone(tmp_path):
    path = tmp_path / "rates.csv"
    path.write_text("old")
    path.chmod(0o444)
    if os.access(path, os.W_OK):
        pytest.skip("this user may write to any file")
    with pytest.raises(PermissionError, match="read-only"):
        TABLE.to_csv(path)
    assert path.read_text() == "old"
