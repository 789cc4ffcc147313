"""The paper's choice of snippets, and the screen that makes it quick."""
