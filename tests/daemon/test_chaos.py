from testbed.chaos import run_chaos
from testbed.ward import Difference, difference


def test_kills_a_broker_crash_and_rebalances_change_no_message(private_broker):
    outcome = run_chaos(private_broker, kills=5, broker_restarts=1, rebalances=2, seed=0)

    assert outcome.summaries > 100
    assert outcome.others > 0
    assert outcome.difference == Difference()


def test_the_comparison_tells_each_kind_of_harm():
    expected = {"a": [b"1", b"2", b"3"], "b": [b"4", b"5"]}

    assert difference(expected, expected) == Difference()
    assert difference(expected, {"a": [b"1", b"1", b"x"], "b": [b"5", b"4"]}) == Difference(2, 1, 1, 1)
