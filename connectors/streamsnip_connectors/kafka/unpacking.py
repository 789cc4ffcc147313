"""Reading any record that a broker accepts, in bounded memory.

kafka-python inflates a whole batch at once, which zstd can make 30,000 times larger, and fails for ever on a header
name that is not UTF-8. Here a batch is inflated a record at a time.
"""

import gzip
import io
import struct
from collections.abc import Iterator
from typing import IO, Any

import lz4.frame
import snappy
import zstandard
from kafka.record.default_records import DefaultRecord, DefaultRecordBatch
from kafka.record.util import decode_varint

from streamsnip_connectors.kafka.record import Incomplete

LONGEST_RECORD = 16 << 20
"""The rest of a longer one is skipped."""
MOST_HEADERS = 1000
"""Further ones are skipped."""

_SNAPPY_BLOCKS = b"\x82SNAPPY\0"
_SNAPPY_HEADER_BYTES = 16


class StreamedBatch(DefaultRecordBatch):
    """If the batch is damaged, one `Incomplete` record at its last offset stands for all that could not be read."""

    __slots__ = ()

    def __iter__(self) -> Iterator[DefaultRecord]:
        offset = self.base_offset - 1
        try:
            stream = self._inflated()
            for _ in range(self.records_count):
                record = self._next_record(stream)
                offset = record.offset
                yield record
        except MemoryError:
            raise
        except Exception as error:  # Each codec has errors of its own.
            why = f"the batch of offsets {self.base_offset} to {self.last_offset} is damaged ({type(error).__name__})"
            if offset < self.last_offset:
                value = Incomplete(b"", why)
                yield DefaultRecord(0, self.last_offset, self.max_timestamp, self.timestamp_type, None, value, [])

    def _inflated(self) -> IO[bytes]:
        packed = io.BytesIO(memoryview(self._buffer)[self.HEADER_STRUCT.size :])
        openers: dict[int, Any] = {
            self.CODEC_NONE: lambda file: file,
            self.CODEC_GZIP: gzip.open,
            self.CODEC_SNAPPY: lambda file: io.BufferedReader(_Snappy(file)),
            self.CODEC_LZ4: lz4.frame.open,
            self.CODEC_ZSTD: lambda file: io.BufferedReader(
                zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            ),
        }
        return openers[self.compression_type](packed)

    def _next_record(self, stream: IO[bytes]) -> DefaultRecord:
        size = _read_length(stream)
        data = stream.read(min(size, LONGEST_RECORD))
        rest = size - len(data)
        while rest > 0 and (skipped := stream.read(min(rest, 1 << 20))):
            rest -= len(skipped)
        if rest:
            raise EOFError
        delay, at = decode_varint(data, 1)
        number, at = decode_varint(data, at)
        key, at = _field(data, at)
        value, at = _field(data, at)
        if at > len(data):
            value = Incomplete(value or b"", f"it has {size:,} bytes once unpacked", size)
        headers = []
        if size == len(data):
            count, at = decode_varint(data, at)
            for _ in range(min(count, MOST_HEADERS)):
                name, at = _field(data, at)
                content, at = _field(data, at)
                headers.append(((name or b"").decode(errors="replace"), content))
        sent = self.max_timestamp if self.timestamp_type == self.LOG_APPEND_TIME else self.first_timestamp + delay
        return DefaultRecord(size, self.base_offset + number, sent, self.timestamp_type, key, value, headers)


class Bundle(list[tuple[int, bytes | None, bytes | None]]):
    """The offset, key and value of each of a batch's records."""


class BundledBatch(StreamedBatch):
    """Unless it is compressed, it gives one record whose value is a `Bundle`, at a third of the cost."""

    __slots__ = ()

    def __iter__(self) -> Iterator[DefaultRecord]:
        if self.compression_type != self.CODEC_NONE:
            return super().__iter__()
        data, end, first, bundle = bytes(self._buffer), self.HEADER_STRUCT.size, self.base_offset, Bundle()
        for _ in range(self.records_count):
            size, at = decode_varint(data, end)
            end = at + size
            number, at = decode_varint(data, decode_varint(data, at + 1)[1])
            key, at = _field(data, at)
            bundle.append((first + number, key, _field(data, at)[0]))
        return iter([DefaultRecord(end, self.last_offset, 0, 0, None, bundle, [])])


def _read_length(stream: IO[bytes]) -> int:
    spelt = stream.read(1)
    while spelt[-1] & 0x80 and len(spelt) < 5 and (more := stream.read(1)):
        spelt += more
    if (length := int(decode_varint(spelt)[0])) < 0:
        raise ValueError
    return length


def _field(data: bytes, at: int) -> tuple[bytes | None, int]:
    """A length and as many bytes. The place that is returned lies past the data if they were cut off."""
    try:
        length, at = decode_varint(data, at)
    except IndexError:
        return None, len(data) + 1
    return (None, at) if length < 0 else (data[at : at + length], at + length)


class _Snappy(io.RawIOBase):
    """Java writes a header and blocks, librdkafka one bare block. A block inflates 22 times at most."""

    def __init__(self, packed: IO[bytes]) -> None:
        self._packed, self._block = packed, io.BytesIO()
        if not packed.read(_SNAPPY_HEADER_BYTES).startswith(_SNAPPY_BLOCKS):
            packed.seek(0)
            self._block = io.BytesIO(snappy.decompress(packed.read()))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._block.readinto(buffer)) and (length := self._packed.read(4)):
            self._block = io.BytesIO(snappy.decompress(self._packed.read(*struct.unpack(">I", length))))
        return count
