"""How long the next summary is waited for, when they have not been coming evenly."""

from itertools import accumulate

import pytest

from streamsnip.ward.staleness import Freshness
from tests.example_messages import START, summary


def allowance(send_times):
    freshness = None
    for minute, sent_at in enumerate(send_times, 1):
        freshness = Freshness.of(summary(minute=minute), sent_at, freshness)
    return freshness.stale_at - freshness.sent_at


@pytest.mark.parametrize(("waits", "allowed"), [([0, 0, 20, 0, 0], 25), ([60, 60, 3000, 60, 60], 55)])
def test_bursts_do_not_shorten_the_wait_and_an_outage_does_not_lengthen_it(waits, allowed):
    assert allowance(accumulate(waits)) == pytest.approx(allowed)


def test_a_live_stream_that_has_just_caught_up_gets_its_whole_interval():
    assert allowance(5 * [START.timestamp() + 300]) == 55
