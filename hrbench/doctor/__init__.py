"""What this machine lacks for the work that is left. It calls no vendor and imports no model library."""
