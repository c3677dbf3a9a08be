"""What holds for the page of every study."""

import re


def assert_readable(page):
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(set(ids)) == len(ids)
    assert set(re.findall(r'href="#([^"]+)"', page)) == set(ids)
    assert not [heading for heading in re.findall(r"<th>(.*?)</th>", page) if "_" in heading]
    assert "`" not in page
    unfolded = re.sub(r"<details>.*?</details>", "", page, flags=re.S)
    assert all(t.count("<tr>") <= 11 for t in re.findall(r"<table>.*?</table>", unfolded, re.S))
