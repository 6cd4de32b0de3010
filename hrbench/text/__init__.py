"""What hrbench says, as tables, notes and sections, and their writers for the terminal and Markdown."""
