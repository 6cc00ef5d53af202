from pathlib import Path

import pytest

from benchmarks import theory


@pytest.mark.slow
def test_the_page_quotes_what_the_benchmark_prints():
    page = (Path(__file__).parents[2] / "docs" / "theory.md").read_text(encoding="utf-8")
    assert [table for table in theory.tables() if table not in page] == []
