"""The compiled MPdist: profiles along a series, and distances between segments."""
