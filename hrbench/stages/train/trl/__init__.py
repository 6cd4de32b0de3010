"""The trainer's own process: all that imports torch and TRL to train."""
