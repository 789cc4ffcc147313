"""The read-only HTTP API. The dashboard serves it, under its own access rules."""
