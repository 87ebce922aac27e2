"""What GitHub serves outside its APIs: git and downloads."""
