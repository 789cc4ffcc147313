"""A summary as text, plots and an icon."""
