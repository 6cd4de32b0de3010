"""Reads other tools' results into a results folder."""
