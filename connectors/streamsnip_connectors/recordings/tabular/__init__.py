"""From any table to channels: what each column is for, which rows belong together, and where they fall in time."""
