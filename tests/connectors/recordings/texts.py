"""One signal, to be written in many layouts."""

from datetime import UTC, datetime, timedelta

import numpy as np

VALUES = np.round(80 + 20 * np.sin(np.arange(600) / 3), 1)
START = datetime(2024, 3, 14, 23, 59, 58, tzinfo=UTC)


def lines(template, header=None, rate=125, keep=None):
    """A line for each value. The template may use i, s (seconds), ms, t (a datetime) and v."""
    rows = [
        template.format(i=i, s=i / rate, t=START + timedelta(seconds=i / rate), v=v, ms=1000 * i // rate)
        for i, v in enumerate(VALUES)
        if keep is None or keep(i)
    ]
    return "\n".join(([header] if header else []) + rows) + "\n"
