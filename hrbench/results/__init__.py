"""Reads and writes the files of a results folder."""
