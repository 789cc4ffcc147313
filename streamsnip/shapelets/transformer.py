"""Significant shapelets as a step of a scikit-learn pipeline."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from streamsnip.basics.arguments import whole_number
from streamsnip.basics.extras import import_extra
from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.frames import labels_beside
from streamsnip.shapelets.cohorts.inputs import Floats, as_series
from streamsnip.shapelets.mining import mine_shapelets
from streamsnip.shapelets.parameters import Correction, Distance, Parameters, Test

if not TYPE_CHECKING:
    import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

_SHARES_OF_A_SERIES = (0.1, 0.2, 0.3)


class ShapeletTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns each series into its distances from the leading significant shapelets, or the `top` best of them.

    The settings are those of `mine_shapelets`. Without `lengths`, they are 10%, 20% and 30% of the median series. With
    more than two classes, each is mined against the rest at its share of `alpha`. If nothing is significant there are
    no features, and a warning says so.

    After `fit`, `results_` holds each search's result, with its leaders only, and `shapelets_` the features' shapelets.
    """

    def __init__(
        self,
        lengths: int | Iterable[int] | None = None,
        *,
        alpha: float = 0.05,
        test: Test = "fisher",
        correction: Correction = "tarone",
        distance: Distance = "raw",
        stride: int = 1,
        permutations: int = 1000,
        seed: int = 0,
        first: int | None = None,
        last: int | None = None,
        top: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.lengths, self.alpha, self.test, self.correction, self.distance = lengths, alpha, test, correction, distance
        self.stride, self.permutations, self.seed, self.first, self.last = stride, permutations, seed, first, last
        self.top, self.threads = top, threads

    def fit(self, X: Any, y: Any, names: Any = None, strata: Any = None) -> Self:
        """`X` has a series a row, padded with NaN, or is a list of series of any lengths."""
        series = self._series(X, reset=True)
        if y is None:
            raise InputError("ShapeletTransformer requires y to be passed, but the target y is None")
        target = column_or_1d(y, warn=True)
        check_classification_targets(target)
        labels = labels_beside(X, y if hasattr(y, "iloc") else target, len(series))
        classes = sorted(set(labels))
        if len(classes) < 2:
            raise InputError("there is only one class; mining needs two")
        positives = [None] if len(classes) == 2 else classes
        settings = self.get_params()
        top = settings.pop("top")
        checked = Parameters((2,), self.alpha, distance=self.distance, first=self.first, last=self.last)
        settings |= {"alpha": checked.alpha / len(positives), "names": names, "strata": strata}
        if self.lengths is None:
            usual = np.median([len(values[checked.crop]) for values in series])
            shortest = 1 if checked.distance == "raw" and usual < 2 else 2
            settings["lengths"] = {max(shortest, round(share * usual)) for share in _SHARES_OF_A_SERIES}
        results = (mine_shapelets(series, labels, positive=positive, **settings) for positive in positives)
        # A fitted model is pickled and shared, so it keeps no more of the patients' series than it needs.
        self.results_ = [replace(result, shapelets=result.leading) for result in results]

        ranked = sorted((one for result in self.results_ for one in result.leading), key=lambda one: one.log10_p)
        self.shapelets_ = ranked[: None if top is None else whole_number("top", top, 1)]
        self._n_features_out = len(self.shapelets_)
        if not self.shapelets_:
            warnings.warn("no shapelet is significant, so transform gives no features", stacklevel=2)
        return self

    def transform(self, X: Any) -> Floats:
        """The least squared distances. NaN where a series has no complete window of a shapelet's length."""
        check_is_fitted(self)
        series = self._series(X, reset=False)
        return self.results_[0].apply(series, shapelets=self.shapelets_, threads=self.threads).distances

    def _series(self, X: Any, reset: bool) -> list[Floats]:
        is_list = isinstance(X, list | tuple) or (getattr(X, "ndim", 2) == 1 and X.dtype == object)
        if not (is_list and len(X) and all(np.ndim(row) == 1 for row in X)) and getattr(X, "ndim", 2) != 3:
            return as_series(
                validate_data(self, X, reset=reset, ensure_all_finite=False, dtype=(np.float64, np.float32))
            )
        series = as_series(X)
        if reset:  # Only a table has a number of features.
            for name in {"n_features_in_", "feature_names_in_"} & vars(self).keys():
                delattr(self, name)
        return series

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags
