"""Recordings in their fields' formats, behind one reader interface."""

from streamsnip_connectors.recordings.opening import open_recording
from streamsnip_connectors.recordings.recording import Channel, Hints, Recording
from streamsnip_connectors.recordings.spans import Signal, account_of, read_signal, read_signals, span_of

__all__ = [
    "Channel",
    "Hints",
    "Recording",
    "Signal",
    "account_of",
    "open_recording",
    "read_signal",
    "read_signals",
    "span_of",
]
