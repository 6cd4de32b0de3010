"""What every layer may use: files, digests, paths, CSV, child processes and the record of a problem."""
