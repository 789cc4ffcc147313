"""From users' values to the series that is analysed."""
