"""Every finished generation, kept for good and shared by all studies."""
