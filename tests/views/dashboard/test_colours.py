from datetime import timedelta

import numpy as np

from streamsnip.snippets.patterns.families import patterns_of
from streamsnip.views.dashboard.colours import Colours
from streamsnip_connectors.recordings import read_signal
from testbed.shared_data import data_path
from testbed.summaries import START, summaries_of, wave, waves


def colours_at(summaries, *seconds):
    """For each moment, every colour that the regime bar ever gave it."""
    colours, seen = Colours(), [set() for _ in seconds]
    for summary in summaries:
        colours = colours.after(summary)
        assert len(set(colours.slots)) == len(colours.slots)
        for pattern, slot in zip(patterns_of(summary.snippets), colours.slots, strict=True):
            for regime in (regime for regime in summary.regimes if regime.snippet in pattern.members):
                for slots, second in zip(seen, seconds, strict=True):
                    if regime.start <= START + timedelta(seconds=second) < regime.end:
                        slots.add(slot)
    return seen


def test_a_pattern_keeps_its_colour_as_its_rank_and_snippet_change():
    summaries = summaries_of(waves(sine=180, saw=420), window="4m", k=2)
    assert len({summary.snippets[0].start for summary in summaries}) > 2
    assert colours_at(summaries, 20, 150, 200, 400, 560) == [{0}, {0}, {1}, {1}, {1}]


def test_a_new_pattern_gets_a_new_colour_and_one_that_returns_gets_its_own():
    values = np.concatenate([wave("sine", 240), wave("spikes", 240), wave("saw", 240), wave("sine", 240, seed=1)])
    assert colours_at(summaries_of(values, window="2m", k=2), 100, 360, 600, 850) == [{0}, {1}, {2}, {0}]


def test_an_unrelated_pattern_that_displaces_the_only_one_does_not_inherit_its_colour():
    values = np.concatenate([wave("sine", 240), np.zeros(6000)])
    colours = Colours()
    for summary in summaries_of(values, window="2m", k=1):
        colours = colours.after(summary)
        assert colours.slots == (int(summary.snippets[0].flat),)
    assert colours.slots == (1,)


def test_noise_keeps_one_colour_though_it_has_no_shape():
    assert colours_at(summaries_of(wave("quiet", 600), window="2m", k=1), 10, 300, 550) == [{0}] * 3


def test_the_four_rhythms_of_a_real_record_end_in_four_colours_and_the_first_never_changes():
    signal = read_signal(data_path("mitdb/207"), "MLII", start="507600")
    summaries = summaries_of(signal.values, rate=360, k=4)
    sinus, idioventricular = colours_at(summaries[1:], 20, 290)
    assert len(sinus) == len(idioventricular) == 1
    assert len(set.union(*colours_at(summaries[-1:], 20, 180, 290, 370))) == 4
