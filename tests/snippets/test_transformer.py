"""The River transformer."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from river import checks, linear_model, preprocessing

from streamsnip import InputError, SnippetTransformer, find_snippets
from tests.snippets.signals import sine_then_sawtooth

VALUES = sine_then_sawtooth()


def fed(values, **options):
    transformer = SnippetTransformer("x", 1000, 100, **options)
    for value in values:
        transformer.learn_one({"x": value})
    return transformer


def test_passes_rivers_own_checks_on_data_that_fills_its_window():
    [parameters] = SnippetTransformer._unit_test_params()
    transformer = SnippetTransformer(**parameters)
    assert not transformer._unit_test_skips()
    checks.check_estimator(transformer)
    [data] = checks._yield_datasets(transformer)
    for x, _ in data:
        transformer.learn_one(x)
    assert transformer.summary.patterns


def test_the_features_are_those_of_the_batch_summary():
    features, summary = fed(VALUES).transform_one({}), find_snippets(VALUES, 100)
    assert (features["x_changed"], features["x_patterns"], features["x_missing"]) == (1, 2, 0)
    assert features["x_share"] == summary.patterns[1].coverage == pytest.approx(0.3, abs=0.03)
    assert features["x_run"] == 1000 - summary.latest.since
    assert features["x_typicality_shape"] == summary.latest.typicality.shape


def test_features_depend_on_the_samples_alone_not_on_when_they_are_asked_for():
    asked = SnippetTransformer("x", 1000, 100, every=300)
    for value in VALUES:
        asked.transform_one({"x": value})
        asked.learn_one({"x": value})
    assert asked.summary.stop == 900
    assert asked.transform_one({}) == fed(VALUES[:900]).transform_one({})
    assert pickle.loads(pickle.dumps(asked)).transform_one({}) == asked.transform_one({})


def test_nothing_is_said_of_what_was_not_seen():
    assert fed(VALUES[:99]).transform_one({}) == {}
    transformer = fed([*VALUES[:700], *[None, np.nan] * 25])
    for _ in range(50):
        transformer.learn_one({"y": 1})
    assert transformer.transform_one({}) == {"x_patterns": 1, "x_other": 0, "x_missing": 0.125}


@pytest.mark.parametrize("value", ["high", [1, 2]])
def test_what_is_no_sample_is_refused_and_not_learnt(value):
    transformer = fed(VALUES[:99])
    with pytest.raises(InputError, match=r"x\['x'\] must be one number"):
        transformer.learn_one({"x": value})
    assert transformer.transform_one({}) == {}


def test_feeds_a_pipeline():
    model = SnippetTransformer("x", 1000, 100) | preprocessing.StandardScaler() | linear_model.LogisticRegression()
    for index, value in enumerate(VALUES):
        model.learn_one({"x": value}, index >= 800)
    assert model.predict_one({"x": 0}) is True


def test_river_is_imported_only_for_the_transformer():
    code = "from streamsnip import *; import sys; assert 'river' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
