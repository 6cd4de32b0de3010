"""From a study and a selection to the runs and jobs that they need."""
