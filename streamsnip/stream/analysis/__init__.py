"""From a window's samples to its summaries and change events."""
