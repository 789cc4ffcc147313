"""What patterns promise of any signal."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsnip import find_snippets
from streamsnip.snippets.patterns.likeness import unlikeness
from testbed.episodes import EPISODES, Backdrop, holder, noisy_trend
from tests.snippets.signals import troubled_series


def beats(seconds, pulse=70, seed=0, unevenness=0.01):
    """Narrow beats with a later, wider wave, at 125 Hz."""
    random = np.random.default_rng(seed)
    times = np.cumsum(random.normal(60 / pulse, 60 * unevenness / pulse, round(seconds * pulse / 50) + 2))
    since = np.arange(seconds * 125) / 125 + times[0]
    since -= times[np.searchsorted(times, since, side="right") - 1]
    waves = np.exp(-(((since - 0.08) / 0.02) ** 2)) + 0.25 * np.exp(-(((since - 0.28) / 0.05) ** 2))
    return waves + random.normal(0, 0.01, len(since))


def shares(summary):
    return [pattern.coverage for pattern in summary.patterns]


@given(st.data(), st.sampled_from([(7, 1), (20, 1), (45, 1), (120, 3)]))
def test_every_sample_is_in_one_pattern_or_other_or_skipped_or_missing(data, shape):
    length, decimation = shape
    values = data.draw(troubled_series(length, 30))
    summary = find_snippets(values, length, decimation=decimation)
    held = np.zeros(len(values), int)
    for start, stop in [*summary.other_spans, *(span for pattern in summary.patterns for span in pattern.spans)]:
        held[start:stop] += 1
    assert held.max(initial=0) <= 1
    assert summary.skipped * len(values) == pytest.approx(np.sum((held == 0) & np.isfinite(values)))
    assert summary.other * held.sum() == pytest.approx(sum(stop - start for start, stop in summary.other_spans))
    assert shares(summary) == sorted(shares(summary), reverse=True)[:8]
    for index, pattern in enumerate(summary.patterns):
        assert pattern.coverage * held.sum() == pytest.approx(np.diff(pattern.spans).sum())
        expected = np.where(np.isfinite(values), values, np.nan)[pattern.start :][:length]
        np.testing.assert_array_equal(pattern.values, expected)
        assert bool(pattern.differs_in) == bool(index)
        assert pattern.snippet is None or summary.snippets[pattern.snippet].start == pattern.start


@pytest.mark.parametrize("share", [0.01, 0.1, 0.55])
@pytest.mark.parametrize("episode", EPISODES)
@pytest.mark.parametrize("backdrop", [Backdrop(2 + beats(600), 125, 2), noisy_trend()], ids=["beats", "trend"])
def test_an_episode_is_a_pattern_with_its_true_share(backdrop, episode, share):
    values, span = backdrop.with_episode(episode, share)
    pattern = holder(find_snippets(values, backdrop.length), span)
    assert pattern.coverage == pytest.approx(share, abs=0.003, rel=0.05)
    if episode != "drifting asystole":
        assert pattern.flat == (episode not in ("halved", "step"))
    assert values[slice(*span)].min() <= pattern.level <= values[slice(*span)].max()


@pytest.mark.parametrize(("scale", "offset"), [(1e-90, 0), (1e90, 0), (-1, 0), (1, 1e7)])
def test_units_and_offsets_do_not_matter(scale, offset):
    values = np.concatenate([beats(100), beats(40, 140), np.zeros(2500)])
    assert shares(find_snippets(values * scale + offset, 500)) == pytest.approx([0.625, 0.25, 0.125], abs=0.005)


@pytest.mark.parametrize(("pulse", "expected"), [(76, [1]), (140, [0.75, 0.25]), (42, [0.75, 0.25])])
def test_a_new_rate_is_a_pattern_and_a_wobble_is_not(pulse, expected):
    assert shares(find_snippets(np.r_[beats(180), beats(60, pulse)], 500)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("length", [20, 30, 200])
def test_noise_is_one_pattern(length):
    assert shares(find_snippets(np.random.default_rng(1).normal(72, 2, 100 * length), length)) == [1]


def test_a_flickering_last_digit_is_one_pattern_and_a_desaturation_another():
    values = np.repeat([97.0, 98, 97, 91, 96, 97], 200) + (np.random.default_rng(0).random(1200) < 0.1)
    assert shares(find_snippets(values, 20)) == pytest.approx([5 / 6, 1 / 6], abs=0.01)


def test_flat_lines_at_two_levels_are_two_patterns_and_no_level_is_made_up():
    summary = find_snippets(np.r_[beats(360), np.full(15_000, 5.115), np.zeros(15_000)], 500)
    assert sorted(pattern.level for pattern in summary.patterns if pattern.flat) == [0, 5.115]
    assert {snippet.level for snippet in summary.snippets if snippet.flat} <= {0, 5.115}


def test_large_artefacts_do_not_make_beats_seem_flat():
    values = beats(400)
    values[10_000:20_000] += np.random.default_rng(0).normal(0, 10, 10_000)
    assert not any(pattern.flat for pattern in find_snippets(values, 500).patterns)


def test_a_ninth_kind_is_other():
    values = np.concatenate([np.sin(np.arange(2000 - 100 * level) / 4) + 5 * level for level in range(9)])
    summary = find_snippets(values, 100)
    assert (len(summary.patterns), len(summary.other_spans)) == (8, 1)
    assert summary.other == pytest.approx(1200 / len(values), abs=0.01)


def test_what_gaps_cut_up_is_skipped():
    values = beats(240)
    for start in range(15_000, 22_500, 375):
        values[start : start + 31] = np.nan
    summary = find_snippets(values, 500)
    assert (summary.missing, summary.skipped) == pytest.approx((20 * 31 / 30_000, 19 * 344 / 30_000))


def test_the_last_part_of_a_segment_is_told_too():
    summary = find_snippets(np.r_[np.sin(np.arange(1000) / 4), np.arange(90) % 11 / 5 - 1], 100)
    assert (summary.latest.pattern, summary.latest.state) == (1, "changed")
    assert summary.patterns[1].spans == [(pytest.approx(1000, abs=25), 1090)]


@pytest.mark.parametrize(
    ("pulses", "state"),
    [
        ((70, 70), "unchanged"),
        ((70, 150), "changed"),
        ((70, 150, 150, 150), "changed"),
        ((70, 70, 150, 70), "unchanged"),
    ],
)
def test_the_verdict_looks_at_what_held_before_the_present_run(pulses, state):
    summary = find_snippets(np.concatenate([beats(40, pulse, seed) for seed, pulse in enumerate(pulses)]), 500)
    assert summary.latest.state == state
    assert summary.patterns[summary.latest.usual].spans[0][0] == 0


def test_the_rule_holds_across_summaries_and_rates():
    def patterns(seed, factor):
        values = np.concatenate([beats(80, seed=seed), beats(60, 150, seed), beats(40, seed=seed) + 3])
        return find_snippets(np.repeat(values, factor), 500 * factor, decimation=factor).patterns

    np.testing.assert_array_equal(unlikeness(patterns(0, 1), patterns(1, 2)) <= 1, np.eye(3))


def test_automatic_settings_follow_uneven_beats():
    summary = find_snippets(beats(300, unevenness=0.06), "AUTO", "Auto")
    assert (summary.length, len(summary.snippets)) == (pytest.approx(4 * 125 * 60 / 70, rel=0.08), 1)
