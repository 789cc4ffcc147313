"""A channel's settings, turned into samples for one rate."""

from dataclasses import dataclass

from streamsnip.basics.durations import format_duration
from streamsnip.errors import InputError
from streamsnip.snippets.settings import MIN_SUB_LENGTH, check_settings, decimation_for
from streamsnip.snippets.window import SnippetWindow, memory_needed
from streamsnip.stream.settings import ChannelSettings
from streamsnip.stream.timeline.placing import HELD_BYTES

# At up to 25 bytes each, this many leave room for 500 regimes in a Kafka message of the default size.
_MOST_PUBLISHED_SAMPLES = 36_000
_BYTES_A_SAMPLE = 9  # Noise does not compress, and its anchors and blocks cost a little more.
_SPARE_SEGMENTS = 34  # Kept beyond the window, and by the change detector.
_BYTES_A_STREAM = 2**17


@dataclass(frozen=True)
class Sizing:
    settings: ChannelSettings
    size: int
    length: int
    sub_length: int | None
    decimation: int
    memory: int
    """The bytes that the stream needs when its window is full."""
    problem: str | None
    """Why the settings cannot work at this rate, if they cannot."""

    def new_window(self, origin: int) -> SnippetWindow:
        k, search = self.settings.k, self.settings.search
        return SnippetWindow(
            self.size, self.length, k, self.sub_length, search, decimation=self.decimation, origin=origin, threads=1
        )


def sizing_for(settings: ChannelSettings, rate: float) -> Sizing:
    size, length = round(settings.window * rate), round(settings.length * rate)
    sub_length = None if settings.sub_length is None else round(settings.sub_length * rate)
    decimation = decimation_for(rate, length) if settings.decimation == "auto" else settings.decimation
    held = 2 * min(HELD_BYTES, round(1000 * settings.reorder * rate))
    memory = _BYTES_A_STREAM + _BYTES_A_SAMPLE * (size + _SPARE_SEGMENTS * length) + held
    problem = None
    try:
        if length < MIN_SUB_LENGTH:
            raise InputError(f"length must be at least {2 * MIN_SUB_LENGTH - 1} samples")
        checked = check_settings(length, settings.k, sub_length, settings.search, decimation)
        length = checked.length
        if max(checked.most_snippets, 2) * length > _MOST_PUBLISHED_SAMPLES:
            raise InputError(f"a message has room for {_MOST_PUBLISHED_SAMPLES:,} samples in all its snippets")
        memory += memory_needed(size, length, settings.k, decimation, settings.search)
    except InputError as error:
        pace = f"{rate:.6g} Hz" if rate >= 1 else f"one sample every {format_duration(1 / rate)}"
        problem = (
            f"no summaries: at {pace}, a length of {format_duration(settings.length)} is {length:,} samples, "
            f"but {error}. Give this channel its own settings under streams.channels"
        )
    return Sizing(settings, size, length, sub_length, decimation, memory, problem)
