"""The names of patterns."""


def letters(number: int) -> str:
    """From 0: A to Z, then AA."""
    return (letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)
