"""Models as strategies see them. All that differs between model families is manifest data read here."""
