"""Datasets: from a manifest to checked problems."""
