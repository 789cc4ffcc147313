"""The paper's Tables III and IV and its case studies, and the rules for `k="auto"` and `length="auto"`.

The appended walks and noise are drawn with one seed, or with five under --full.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.cluster.vq import kmeans2

from benchmarks.figures import DATA, Figure, chosen_size, report
from benchmarks.mixedbag import Case, mixedbag
from streamsnip import find_snippets

# The share of the series' length that is appended, whether as a random walk, and the paper's score.
COLUMNS = {
    "MixedBag": (0.0, False, 84),
    "RandWalk10": (0.1, True, 84),
    "RandWalk20": (0.2, True, 76),
    "Rand10": (0.1, False, 82),
    "Rand20": (0.2, False, 82),
}
OPTIONS = {"": {}, " with refine and complexity": {"refine": True, "complexity": True}}
KMEANS_SAMPLE = 0.01

Method = Callable[[Case, np.ndarray, np.random.Generator], float]


def with_distractor(values: np.ndarray, share: float, walk: bool, random: np.random.Generator) -> np.ndarray:
    """The paper does not say how it scaled its distractors. These get the series' mean and deviation."""
    if not share:
        return values
    noise = random.normal(size=int(share * len(values)))
    noise = noise.cumsum() if walk else noise
    return np.concatenate([values, (noise - noise.mean()) / noise.std() * values.std() + values.mean()])


def snippet_finder(**options: bool) -> Method:
    def succeeds(case: Case, values: np.ndarray, random: np.random.Generator) -> float:
        snippets = find_snippets(values, case.length, 2, **options).snippets
        return case.is_summarised_by([snippet.start for snippet in snippets], case.length)

    return succeeds


def kmeans(case: Case, values: np.ndarray, random: np.random.Generator, normalised: bool = False) -> float:
    """The stretches nearest to two k-means centres of a sample. The paper does not say if it normalised."""
    starts = random.choice(len(values) - case.length + 1, max(20, int(KMEANS_SAMPLE * len(values))), replace=False)
    stretches = sliding_window_view(values, case.length)[starts]
    if normalised:
        stretches = (stretches - stretches.mean(axis=1, keepdims=True)) / (stretches.std(axis=1, keepdims=True) + 1e-12)
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster
        centres, _ = kmeans2(stretches, 2, minit="++", rng=random)
    nearest = [starts[np.linalg.norm(stretches - centre, axis=1).argmin()] for centre in centres]
    return case.is_summarised_by(nearest, case.length)


def by_chance(case: Case, values: np.ndarray, random: np.random.Generator) -> float:
    return 2 * case.split * (len(case.values) - case.split) / len(values) ** 2


def score(cases: list[Case], method: Method, share: float, walk: bool, seeds: int) -> list[float]:
    """Each case's success, averaged over the seeds."""
    scores = np.zeros(len(cases))
    for seed in range(seeds):
        for index, case in enumerate(cases):
            random = np.random.default_rng([seed, index])
            scores[index] += method(case, with_distractor(case.values, share, walk, random), random) / seeds
    return scores.tolist()


def percent(name: str, scores: list[float], cases: list[Case], least: float | None, above: bool = False) -> Figure:
    overall = round(100 * float(np.mean(scores)), 1)
    halves = [100 * np.mean([s for s, c in zip(scores, cases, strict=True) if c.tuning == t]) for t in (True, False)]
    measured = f"{overall:g} (tuning half {halves[0]:.0f}, other half {halves[1]:.0f})"
    if least is None:
        return Figure(name, measured)
    return Figure(name, measured, f"{'>' if above else '≥'} {least}", overall > least if above else overall >= least)


def tables(cases: list[Case], seeds: int) -> Iterator[Figure]:
    for column, (share, walk, paper) in COLUMNS.items():
        for label, options in OPTIONS.items():
            scores = score(cases, snippet_finder(**options), share, walk, seeds if share else 1)
            yield percent(f"{column}: Snippet-Finder{label}", scores, cases, paper if share else 92, above=bool(share))
        baselines = (kmeans, partial(kmeans, normalised=True), by_chance)
        found = "; ".join(f"{100 * np.mean(score(cases, method, share, walk, seeds)):.1f}" for method in baselines)
        yield Figure(f"{column}: k-means; on z-normalised stretches; random choice", found)


def automatic(cases: list[Case]) -> Iterator[Figure]:
    twos = [len(find_snippets(case.values, case.length, "auto").snippets) == 2 for case in cases]
    yield percent('`k="auto"` answers 2 on MixedBag, %', twos, cases, 85)
    owners, halves = zip(*((case, half) for case in cases for half in case.halves()), strict=True)
    ones = [len(find_snippets(h, case.length, "auto").snippets) == 1 for case, h in zip(owners, halves, strict=True)]
    yield percent(f'`k="auto"` answers 1 on its {len(halves)} single-regime halves, %', ones, list(owners), 75)
    summaries = [find_snippets(case.values, "auto", 2) for case in cases]
    found = [c.is_summarised_by([s.start for s in m.snippets], m.length) for c, m in zip(cases, summaries, strict=True)]
    yield percent('MixedBag with `length="auto"`', found, cases, 88)


def case_studies() -> Iterator[Figure]:
    tilt = next(case for case in mixedbag() if case.name.startswith("TiltABP"))
    # The archive's excerpt holds no calibration wave, so 4 s of one is written in, at each of several places.
    wave, places, right = np.tile(np.repeat([3000.0, 7000.0], 125), 4), range(0, len(tilt.values) - 1000, 3000), 0
    for place in places:
        values = np.concatenate([tilt.values[:place], wave, tilt.values[place + len(wave) :]])
        first, second = sorted(snippet.start for snippet in find_snippets(values, tilt.length, 2).snippets)
        clear = all(start + tilt.length <= place or start >= place + len(wave) for start in (first, second))
        right += clear and first + tilt.length // 2 < tilt.true_split <= second + tilt.length // 2
    name = "Tilt table: a snippet from each side of the tilt, and none touching an added calibration wave"
    yield Figure(name, f"{right} of {len(places)} placings", "all", right == len(places))
    demand = np.loadtxt(DATA / "cases" / "italianpowerdemand.csv")
    labels = np.empty(len(demand), int)
    for regime in find_snippets(demand, 200, 2).regimes:
        labels[regime.start : regime.stop] = regime.snippet
    months = (np.datetime64("1995-01-01T00") + np.arange(len(demand))).astype("datetime64[M]").astype(int) % 12 + 1
    summer, winter = labels[np.isin(months, (6, 7, 8))], labels[np.isin(months, (12, 1, 2))]
    warm = np.bincount(summer).argmax()
    shares = float(np.mean(summer == warm)), float(np.mean(winter != warm))
    measured = f"{shares[0]:.0%} and {shares[1]:.0%}"
    yield Figure("Power demand: summer in one regime, winter in the other", measured, "≥ 90% each", min(shares) >= 0.9)


if __name__ == "__main__":
    every, seeds = chosen_size(__doc__, quick=(5, 1), usual=(1, 1), full=(1, 5))
    cases = mixedbag()[::every]
    report(figure for part in (case_studies(), automatic(cases), tables(cases, seeds)) for figure in part)
