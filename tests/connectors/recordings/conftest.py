import pytest

from streamsnip_connectors.recordings import Hints, read_signal


@pytest.fixture
def read(tmp_path):
    def read_text(text, channel=None, encoding="utf-8", **hints):
        (tmp_path / "r.csv").write_bytes(text.encode(encoding))
        return read_signal(tmp_path / "r.csv", channel, hints=Hints(**hints))

    return read_text
