"""Chunks in, summaries and events out. Nothing here does I/O or reads a clock; `PartitionStreams` is the way in."""
