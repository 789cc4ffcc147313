"""`streamsnip demo`."""
