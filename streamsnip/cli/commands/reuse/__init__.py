"""The commands that use a saved summary on a recording."""
