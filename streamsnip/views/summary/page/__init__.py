"""The page in which a signal can be explored: what it holds, and the scripts that draw it."""
