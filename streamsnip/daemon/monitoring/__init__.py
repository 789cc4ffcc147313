"""What an operator sees of the daemon: health, metrics and logs."""
