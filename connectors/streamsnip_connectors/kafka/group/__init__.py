"""The daemon as a member of its consumer group: what it reads, restores and commits."""
