"""A reader for each kind of file. Each has `read(path, name, hints)`, and is imported only when it is needed."""
