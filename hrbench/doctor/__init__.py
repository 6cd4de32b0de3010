"""What this machine lacks for the work that is left. It contacts no host and imports no model library."""
