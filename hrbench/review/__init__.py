"""What a reader does with finished results: reads the answers, compares, packs, and grades again."""
