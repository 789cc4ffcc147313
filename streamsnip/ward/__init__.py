"""What consumers know of streams over time."""
