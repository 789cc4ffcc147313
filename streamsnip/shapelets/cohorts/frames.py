"""Slips in data frames that would give a wrong result with no sign of it."""

from typing import Any

from streamsnip.errors import InputError
from streamsnip.shapelets.cohorts.inputs import as_labels, label_text


def check_pairing(series: Any, column: Any, title: str) -> None:
    """Both are as the user gave them, and equally long. `title` is what `column` holds, such as "labels"."""
    if hasattr(series, "iloc") and hasattr(column, "iloc"):
        keys, other_keys = list(series.index), list(column.index)
        if keys != other_keys and set(keys) == set(other_keys):
            raise InputError(
                f"the series and the {title} have one index in two orders; pass {title}.loc[series.index] to pair "
                f"them by index, or {title}.to_numpy() to pair them by position"
            )


def labels_beside(series: Any, labels: Any, count: int) -> list[str]:
    """The labels as text, checked against the series as the user gave them."""
    texts = as_labels(labels, count)
    check_pairing(series, labels, "labels")
    if hasattr(series, "columns") and hasattr(series, "to_numpy") and len(set(texts)) > 1:
        for place, title in enumerate(series.columns):
            is_word = isinstance(title, str) and not any(map(str.isdigit, title))
            if is_word or title == getattr(labels, "name", None):
                column = series.iloc[:, place] if hasattr(series, "iloc") else series[title]
                if list(map(label_text, column)) == texts:
                    raise InputError(
                        f"column {title!r} of the series holds the labels; drop it, or it counts as a point"
                    )
    return texts
