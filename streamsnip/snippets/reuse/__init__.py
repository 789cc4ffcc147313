"""Using a summary again: as a file, and on other recordings."""
