"""From manifests and a selection to the runs that they name."""
