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
