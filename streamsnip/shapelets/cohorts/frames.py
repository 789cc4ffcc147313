"""Slips in pandas input that would give a wrong result with no sign of it."""

from typing import Any

from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.inputs import label_text


def check_pairing(series: Any, labels: Any, texts: list[str]) -> None:
    """`series` and `labels` are as the user gave them, equally long, and `texts` are the labels as text."""
    if hasattr(series, "iloc") and hasattr(labels, "iloc"):
        keys, label_keys = list(series.index), list(labels.index)
        if keys != label_keys and set(keys) == set(label_keys):
            raise InputError(
                "the series and the labels have one index in two orders; pass labels.loc[series.index] to pair them "
                "by index, or labels.to_numpy() to pair them by position"
            )
    if hasattr(series, "iloc") and hasattr(series, "columns") and len(set(texts)) > 1:
        for place, title in enumerate(series.columns):
            is_word = isinstance(title, str) and not any(map(str.isdigit, title))
            suspect = is_word or title == getattr(labels, "name", None)
            if suspect and list(map(label_text, series.iloc[:, place])) == texts:
                raise InputError(f"column {title!r} of the series holds the labels; drop it, or it counts as a point")
