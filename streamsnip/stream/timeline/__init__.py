"""Putting one stream's chunks in their places in time."""
