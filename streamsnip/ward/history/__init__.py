"""A bed's patterns over many hours, joined from a few of its summaries. No I/O: an `Archive` supplies the messages."""
