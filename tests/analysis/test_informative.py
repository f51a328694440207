import numpy as np

from skylabeler.analysis.informative import doubt, looks, most_informative


def test_doubt_leaves_out_blocked_cells():
    nothing = [np.nan] * 2
    beliefs = np.array([[[0.9, 0.1], nothing], [[0.5, 0.5], [0.3, 0.7]], [nothing, nothing]])
    np.testing.assert_allclose(doubt(beliefs), [0.1, 0.4, 1])


def test_ten_neighbours_of_one_doubtful_frame_do_not_fill_the_queue():
    times_s = np.r_[60.0 * np.arange(10), 86400.0 * np.arange(1, 5)]
    doubts = np.r_[np.linspace(0.5, 0.45, 10), 0.3, 0.2, 0.0, 0.4]
    appearance = looks(np.random.default_rng(0).normal(size=(14, 1, 30)))
    order = most_informative(doubts, appearance, times_s, labelled=np.arange(14) == 13)
    assert order[0] < 10
    assert order[1:3] == [10, 11]
    assert sorted(order) == list(range(13))


def test_without_a_model_or_times_the_queue_visits_each_kind_of_sky():
    kinds = np.repeat(np.arange(3), 5)
    values = np.c_[np.eye(3)[kinds], np.full(15, np.nan)][:, None]
    order = most_informative(np.ones(15), looks(values), np.full(15, np.nan), np.zeros(15, bool))
    assert sorted(kinds[order[:3]]) == [0, 1, 2]
