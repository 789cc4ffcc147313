"""The Python functions."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.commands.jobs import RATE, SQUARE, Job, cohort, ecg
from streamsnip import SnippetTransformer, compare_recordings, find_snippets, load_summary, mine_shapelets
from streamsnip.shapelets.transformer import ShapeletTransformer
from streamsnip.views.common.figures import save_figure
from streamsnip.views.report import write_report

find = partial(find_snippets, length="4s", rate=RATE)


def snippets(folder: Path, scale: int) -> Iterator[Job]:
    values, saved = ecg(scale), folder / "summary.json"
    summary, channels = find(values), ecg(10).reshape(20, -1)[: 2 * scale].T
    yield Job("`find_snippets`", lambda: find(values))
    yield Job("`normalize=False`", lambda: find(values, normalize=False))
    yield Job("Joint, 2 channels of 3 min", lambda: find(channels))
    yield Job("`save` and `load_summary`", lambda: (summary.save(saved), load_summary(saved)))
    yield Job("`label`", lambda: summary.label(values))
    yield Job("`occurrences`", lambda: summary.occurrences(values, snippet=0))
    yield Job("`profiles`", lambda: summary.profiles(values))
    yield Job("`plot`, as PNG", lambda: save_figure(summary.plot(values), folder / "plot.png"))
    yield Job("`write_report`", lambda: write_report(folder / "report.html", summary, values))
    recordings = list(ecg(10).reshape(40, -1)[: 4 * scale])
    yield Job("`compare_recordings`, 4 of 90 s", lambda: compare_recordings(recordings, "4s", rate=RATE))

    def learn() -> None:
        features = SnippetTransformer(on="ecg", size=6_000, length=200)
        for sample in values[: 10_000 * scale].tolist():
            features.learn_one({"ecg": sample})
            features.transform_one({})

    yield Job("`SnippetTransformer`, 10,000 samples", learn)


def shapelets(folder: Path, scale: int) -> Iterator[Job]:
    """Every window is compared with every other, so mining grows with the square of the input."""
    series, labels = cohort(scale)
    mine, rows = partial(mine_shapelets, series, labels, 15), np.arange(len(series))
    uneven = [values[: 30 + row % 20] for row, values in enumerate(series)]
    yield Job("`mine_shapelets`", mine, SQUARE)
    yield Job("Uneven lengths", lambda: mine_shapelets(uneven, labels, 15), SQUARE)
    for option, value in {"distance": "z-normalised", "strata": rows % 3, "holdout": 0.3}.items():
        yield Job(f"`{option}=`", partial(mine, **{option: value}), SQUARE)
    yield Job("Westfall–Young", partial(mine, correction="westfall-young"), SQUARE)
    yield Job("`ShapeletTransformer`", lambda: ShapeletTransformer([15]).fit_transform(series, labels), SQUARE)
    result = mine_shapelets(*cohort(1), 15)
    yield Job("`apply`", lambda: result.apply(series, labels))
