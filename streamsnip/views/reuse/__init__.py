"""A summary on another recording: its labels, its snippets' occurrences, and their profiles."""
