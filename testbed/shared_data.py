"""The real recordings and archives, which live beside the checkout and are never committed."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def data_path(name):
    """The path of `name` in the data folder. Skips the test where the folder is absent."""
    if not DATA.is_dir():
        pytest.skip(f"the real data is not at {DATA}")
    return DATA / name
