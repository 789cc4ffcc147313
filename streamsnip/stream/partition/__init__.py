"""All the streams of one input partition: their sessions, limits and work."""
