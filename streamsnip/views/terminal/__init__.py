"""Live messages in a terminal."""
