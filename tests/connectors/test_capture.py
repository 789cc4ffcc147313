import gzip
import json
import random
import re
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamsnip.errors import InputError
from streamsnip_connectors import capture
from streamsnip_connectors.capture import Capture, CaptureWriter, is_capture
from streamsnip_connectors.kafka.record import Incomplete, Record

HEADER = {"format": "streamsnip.capture", "version": 1, "topic": "in", "partitions": 3}
RECORDS = [Record("in", n % 3, n, 1000 + n, b"bed", b'{"values": [%d]}' % n**5, []) for n in range(12)]

content = st.none() | st.binary() | st.text().map(str.encode) | st.just(b"\xed\xa0\xbd\xed\xb8\x80\xf0\x9f\x98\x80\x80")
numbers = st.integers(0, 2**63 - 1)
partitions = st.integers(0, 2**31 - 1)
headers = st.lists(st.tuples(st.text(), content), max_size=2)


def write(path, records):
    """Returns the file's size after each record."""
    sizes = []
    with CaptureWriter(path, "in", 3) as writer:
        for record in records:
            writer.write(record)
            writer.flush()
            sizes.append(path.stat().st_size)
    return sizes


@given(st.lists(st.builds(Record, st.just("in"), partitions, numbers, numbers, content, content, headers), max_size=4))
def test_any_bytes_come_back_exactly(tmp_path_factory, records):
    path = tmp_path_factory.mktemp("capture") / "file"
    write(path, records)
    read = Capture(path)
    assert (list(read), read.complete, read.topic, read.partitions) == (records, True, "in", 3)


def test_a_file_cut_at_any_byte_keeps_all_that_was_flushed(tmp_path):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    sizes = write(whole, RECORDS)
    for size in range(sizes[0], sizes[-1] + 1):
        cut.write_bytes(whole.read_bytes()[:size])
        read = Capture(cut)
        records = list(read)
        assert is_capture(cut)
        assert records == RECORDS[: len(records)]
        assert len(records) >= sum(flushed <= size for flushed in sizes)
        assert read.complete is False


def test_damage_is_an_error_and_not_a_shorter_or_other_capture(tmp_path):
    whole, damaged = tmp_path / "whole", tmp_path / "damaged"
    sizes = write(whole, RECORDS)
    data = bytearray(whole.read_bytes())
    data[sizes[5] - 1] ^= 0x10
    damaged.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        list(Capture(damaged))


def test_an_existing_file_is_kept_and_a_new_one_is_private(tmp_path):
    path = tmp_path / "file"
    write(path, RECORDS)
    with pytest.raises(InputError, match="File exists"):
        CaptureWriter(path, "in", 3)
    assert list(Capture(path)) == RECORDS
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([HEADER | {"version": 2}], "version 2.*upgrade streamsnip"),
        ([HEADER | {"version": "x"}], "line 1"),
        ([{"source": "bed"}], "not a capture"),
        ([HEADER, {"partition": 1}], "line 2"),
        ([HEADER, [1]], "line 2"),
        ([HEADER, {"end": True}, HEADER], "line 3"),
        ([HEADER, "x" * 5000], "has a line of more than"),
    ],
)
def test_other_content_is_refused_with_its_place(tmp_path, monkeypatch, lines, cause):
    monkeypatch.setattr(capture, "LONGEST_LINE", 4096)
    path = tmp_path / "file"
    path.write_bytes(gzip.compress("".join(json.dumps(line) + "\n" for line in lines).encode()))
    with pytest.raises(InputError, match=cause):
        list(Capture(path))


@pytest.mark.parametrize("data", [b"", b"1,2,3\n", gzip.compress(b"1,2,3\n")])
def test_other_files_are_not_captures(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    assert not is_capture(tmp_path / "file")
    assert not is_capture(tmp_path)


def test_a_damaged_capture_is_refused_or_read(tmp_path):
    rounds = 600
    with CaptureWriter(tmp_path / "good", "input", 2) as writer:
        writer.write(Record("input", 1, 22, 333, b"bed", b"\xff{}", [("name", b"x")]))
        writer.write(Record("input", 0, 23, 334, None, Incomplete(b"{", "it is too large", 99), []))
    packed = (tmp_path / "good").read_bytes()
    assert list(Capture(tmp_path / "good"))[1].value.size == 99
    words = re.split(rb"([\[\]{},:\n] ?)", gzip.decompress(packed))
    wrong = [b"", b"null", b"1e999", b"NaN", b"-1", b"9" * 400, b"[]", b"{}", b'"\\ud800"', b"\xff", b"[" * 5000]
    chance, refused = random.Random(0), 0
    for _ in range(rounds):
        word, byte = chance.randrange(len(words)), chance.randrange(len(packed))
        inside = gzip.compress(b"".join([*words[:word], chance.choice(wrong), *words[word + 1 :]]))
        outside = packed[:byte] + chance.randbytes(1) + packed[byte + 1 :]
        (tmp_path / "bad").write_bytes(chance.choice([inside, inside, outside, packed[:byte]]))
        try:
            for record in Capture(tmp_path / "bad"):
                assert 0 <= record.partition < 2**31
                assert all(abs(number) < 2**63 for number in (record.offset, record.timestamp))
        except InputError:
            refused += 1
    assert 0.2 < refused / rounds < 1
