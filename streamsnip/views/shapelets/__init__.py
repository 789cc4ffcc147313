"""Shapelets as text, plots and a page."""
