"""`streamsnip replay`."""
