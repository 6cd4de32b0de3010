"""Builds the miniature hybrid model and its datasets. The pipeline uses only the files this writes."""
