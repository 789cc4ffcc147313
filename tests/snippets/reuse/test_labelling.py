import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy.signal import resample_poly

from streamsnip import InputError, find_snippets
from tests.snippets.signals import recorded, troubled_series

SHAPES = {
    "sine": lambda phase: np.sin(2 * np.pi * phase),
    "saw": lambda phase: 2 * (phase % 1) - 1,
    "spikes": lambda phase: 2 * np.sin(np.pi * phase) ** 30 - 0.3,
    "high": lambda phase: np.sin(2 * np.pi * phase) + 5,
    "flat": lambda phase: 0 * phase,
}


def made_of(*names, rate=50, seed=1):
    """40 s of each shape, at one period a second."""
    clean = np.concatenate([SHAPES[name](np.arange(40 * rate) / rate) for name in names])
    return clean + np.random.default_rng(seed).normal(0, 0.02, len(clean))


def by_part(labelling, parts):
    """The one label that each part has, away from its edges."""
    labels = [set(part[len(part) // 10 : -len(part) // 10].tolist()) for part in np.split(labelling.labels, parts)]
    return [each.pop() if len(each) == 1 else each for each in labels]


@pytest.fixture(scope="module")
def saved():
    return find_snippets(made_of("sine", "sine", "spikes", seed=0), "4s", rate=50)


@pytest.mark.parametrize("rate", [25, 50, 128, 1000])
def test_known_patterns_get_their_names_and_the_rest_fits_none_at_any_rate(saved, rate):
    labelling = saved.label(made_of("spikes", "flat", "sine", "high", "spikes", rate=rate), rate=rate)
    assert by_part(labelling, 5) == [1, -1, 0, -1, 1]
    shares = [each.coverage for each in labelling.patterns] + [labelling.other]
    assert shares == pytest.approx([0.2, 0.4, 0.4], abs=0.03)
    assert labelling.length == pytest.approx(4 * rate, rel=0.01)


@pytest.mark.parametrize(("name", "label"), [("sine", 0), ("spikes", 1), ("saw", -1), ("flat", -1), ("high", -1)])
@pytest.mark.parametrize("size", [200, 500, 2000])
def test_a_recording_of_one_thing_however_short(saved, name, label, size):
    assert set(saved.label(made_of(name)[:size]).labels) == {label}


def test_a_brief_return_of_a_pattern_within_something_new_gets_its_name(saved):
    values = made_of("flat", "flat")
    values[2000:2250] = made_of("spikes")[:250]
    assert saved.label(values).patterns[1].spans == [pytest.approx((2000, 2250), abs=75)]


def test_noise_of_the_same_size_fits_none(saved):
    assert saved.label(np.random.default_rng(0).normal(0, 0.4, 4000)).other == 1


def test_a_saved_flat_line_is_recognised_in_a_recording_that_is_flat_throughout():
    summary = find_snippets(made_of("sine", "sine", "flat", seed=0), 200)
    assert [set(summary.label(values).labels) for values in (made_of("flat") / 5, np.zeros(1000))] == [{1}, {1}]


@given(troubled_series(40, 12))
def test_spans_and_shares_account_for_every_sample_once(values):
    summary = find_snippets(np.sin(np.arange(400) / 2), 40)
    labelling, alone = summary.label(values), find_snippets(values, 40)
    assert (labelling.skipped, labelling.missing) == (alone.skipped, alone.missing)
    spans = sorted(labelling.patterns[0].spans + labelling.other_spans)
    labels, own = labelling.labels, [*alone.other_spans, *(span for each in alone.patterns for span in each.spans)]
    assert sum(stop - start for start, stop in spans) == (labels > -2).sum() == sum(b - a for a, b in own)
    assert labelling.other * (labels > -2).sum() == pytest.approx((labels == -1).sum())


def test_a_time_index_gives_the_rate_the_holes_and_times(saved):
    series = pd.Series(made_of("sine", "flat", rate=100), pd.date_range("2027", periods=8000, freq="10ms"))
    labelling = saved.label(series.drop(series.index[1000:2000]))
    assert (labelling.rate, labelling.stop, labelling.missing) == (100, 8000, 0.125)
    assert labelling.patterns[0].span_times[0] == (series.index[0], series.index[1000])
    assert labelling.to_dict()["other_span_times"][0][1] == "2027-01-01T00:01:20"
    assert "Fits none: 00:00:" in str(labelling)


def test_joint_patterns_need_all_channels_to_agree():
    first = {"x": made_of("sine", "sine", "sine", "spikes"), "y": made_of("saw", "saw", "flat", "saw", rate=25)}
    summary = find_snippets(first, "4s", rate={"x": 50, "y": 25})
    order = summary.label(first)
    usual, _, flat, spiky = by_part(order, 4)
    assert sorted([usual, flat, spiky]) == [0, 1, 2]
    frame = pd.DataFrame({"y": made_of("flat", "flat", "saw"), "z": 0, "x": made_of("sine", "spikes", "spikes")})
    assert by_part(summary.label(frame), 3) == [flat, -1, spiky]
    assert summary.label(frame[["x", "y"]].to_numpy()).labels.tolist() == summary.label(frame).labels.tolist()
    with pytest.raises(InputError, match="no channel 'y'"):
        summary.label(frame[["x"]])


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (np.zeros((500, 2)), {}, "is of one channel"),
        (np.zeros(500), {"rate": 0}, "rate must be"),
        (np.zeros(500), {"rate": 1e9}, "factor of 100"),
        (np.zeros(500), {"rate": 0.6}, "examples do not fit"),
    ],
)
def test_what_cannot_be_labelled_is_refused(saved, values, options, cause):
    with pytest.raises(InputError, match=cause):
        saved.label(values, **options)


@pytest.mark.parametrize("values", [[], np.zeros(199), np.full(500, np.nan)])
def test_too_little_signal_is_not_said_to_fit_none(saved, values):
    labelling = saved.label(values)
    assert (labelling.other, labelling.patterns[0].coverage) == (0, 0)
    assert "Nothing was labelled" in str(labelling)


class TestOnECGs:
    @staticmethod
    def summary_of(values):
        return find_snippets(values, "4s", 1, rate=360, decimation="auto")

    def test_a_recording_gets_its_own_patterns_back(self):
        values = recorded("mitdb/207", "MLII", 507_600)
        summary = self.summary_of(values)
        labels = summary.label(values).labels
        assert len(summary.patterns) > 3
        kept = [labels[a:b] == place for place, each in enumerate(summary.patterns) for a, b in each.spans]
        assert np.concatenate(kept).mean() > 0.9

    def test_the_same_patient_fits_and_another_or_an_asystole_does_not(self):
        values = recorded("mitdb/100", "MLII", 0, 600 * 360)
        summary, later = self.summary_of(values[: 300 * 360]), values[300 * 360 :]
        assert summary.label(later).other < 0.02
        assert summary.label(resample_poly(later, 25, 72, padtype="line"), rate=125).other < 0.02
        assert summary.label(recorded("mitdb/119", "MLII", 0, 300 * 360)).other > 0.98
        assert summary.label(np.random.default_rng(0).permutation(later[: 60 * 360])).other == 1
        later[100 * 360 : 110 * 360] = np.median(later) + np.random.default_rng(0).normal(0, 0.01, 3600)
        assert np.divide(summary.label(later).other_spans, 360).tolist() == [pytest.approx([100, 110], abs=1.5)]
