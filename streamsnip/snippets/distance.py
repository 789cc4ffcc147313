"""MPdist between two stretches (Gharghabi et al., 2018)."""

from typing import Any

import numpy as np

from streamsnip.errors import InputError
from streamsnip.snippets.inputs.samples import as_samples
from streamsnip.snippets.kernels.profile_kernel import profiles_at
from streamsnip.snippets.settings import check_settings


def mpdist(a: Any, b: Any, sub_length: int | None = None, *, normalize: bool = True) -> float:
    """The distance that Snippet-Finder uses, between two stretches of equal length with no missing sample."""
    first, second = as_samples(a, "a"), as_samples(b, "b")
    if len(first) != len(second):
        raise InputError(f"a and b must be equally long, not {len(first):,} and {len(second):,} samples")
    if np.isnan(first).any() or np.isnan(second).any():
        raise InputError("a and b must have no missing samples")
    geometry = check_settings(len(first), sub_length=sub_length, normalize=normalize).geometry
    return float(profiles_at(first[np.newaxis], second, np.zeros(1, np.int64), geometry)[0, 0])
