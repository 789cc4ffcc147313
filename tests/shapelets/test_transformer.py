import pickle

import numpy as np
import pandas as pd
import pytest

from streamsnip import InputError, mine_shapelets
from tests.shapelets.cohorts import BUMP, planted

pytest.importorskip("sklearn")

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from streamsnip.shapelets.transformer import ShapeletTransformer


@pytest.mark.filterwarnings("ignore:no shapelet is significant")
@parametrize_with_checks([ShapeletTransformer(), ShapeletTransformer(1, alpha=0.9, top=3)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_features_are_the_distances_from_the_leading_shapelets():
    new = planted(seed=3)[0]
    fitted = ShapeletTransformer(6, distance="centred").set_output(transform="pandas").fit(*planted())
    expected = mine_shapelets(*planted(), 6, distance="centred").apply(new).distances
    features = fitted.transform(new)
    assert features.to_numpy().tolist() == expected.tolist()
    assert features.columns[0] == "shapelettransformer0"


def test_a_pipeline_tells_three_classes_of_ragged_series_apart():
    series, _ = planted(20, 40)
    series[20:40, 5:11] -= 2 * BUMP
    ragged = [np.append(values, [0.0] * (row % 3)) for row, values in enumerate(series)]
    pipeline = make_pipeline(ShapeletTransformer(6), LogisticRegression(max_iter=1000))
    labels = np.repeat(["up", "down", "flat"], 20)
    assert cross_val_score(pipeline, ragged, labels, cv=3).min() > 0.9
    assert [result.parameters.alpha for result in pipeline.fit(ragged, labels)[0].results_] == [0.05 / 3] * 3


def test_noise_gives_no_features_and_a_warning():
    with pytest.warns(UserWarning, match="no shapelet is significant"):
        assert ShapeletTransformer(6).fit_transform(planted()[0], [0, 1] * 20).shape == (40, 0)


def test_a_pickled_model_holds_no_series_but_its_shapelets():
    series, labels = planted()
    series[-1, -2:] = np.nan, 1234.5678
    assert np.float64(1234.5678).tobytes() not in pickle.dumps(ShapeletTransformer(6).fit(series, labels))


def test_subjects_and_pairing_are_checked_as_in_mining():
    series, labels = planted()
    assert ShapeletTransformer(6).fit(series, labels, names=np.arange(40) // 2).results_[0].classes[0].subjects == 10
    with pytest.raises(InputError, match="one index in two orders"):
        ShapeletTransformer(6).fit(pd.DataFrame(series)[::-1], pd.Series(labels))
