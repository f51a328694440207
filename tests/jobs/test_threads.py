from itertools import count, islice

import pytest

from skylabeler.jobs.threads import MOST_THREADS, map_in_threads


def test_results_come_in_order():
    assert list(map_in_threads(abs, range(0, -50, -1))) == list(range(50))


def test_only_a_few_items_are_read_ahead():
    items = count()
    assert list(islice(map_in_threads(abs, items), 3)) == [0, 1, 2]
    assert next(items) <= 3 + MOST_THREADS


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_in_threads(lambda number: 1 / number, [1, 0, 2]))
