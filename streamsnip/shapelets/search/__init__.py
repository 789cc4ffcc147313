"""A search cut into blocks, where they run, and how they add up."""
