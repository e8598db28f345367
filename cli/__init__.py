"""The `twinlens` command: argument parsing and printing, nothing else."""
