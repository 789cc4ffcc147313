"""The account of a window that people read: its patterns, and the rule that tells them apart."""
