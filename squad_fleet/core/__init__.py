"""What every layer shares: errors, the host, reading files and writing text safely."""
