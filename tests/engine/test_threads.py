from itertools import count, islice
from threading import Barrier

import pytest

from hwres.engine.threads import in_threads


@pytest.mark.parametrize("worth_it", [False, True])
def test_results_come_in_order_and_few_items_are_read_ahead(worth_it):
    items = count()
    assert list(islice(in_threads(lambda n: n * n, items, worth_it), 50)) == [n * n for n in range(50)]
    assert next(items) <= 55


def test_items_are_worked_on_at_once(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    meeting = Barrier(2, timeout=60)
    assert sorted(in_threads(lambda _: meeting.wait(), range(2))) == [0, 1]


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(in_threads(lambda n: 1 / n, [1, 2, 0, 3]))
