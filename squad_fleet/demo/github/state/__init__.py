"""What the simulated GitHub holds, and how it changes. Nothing here checks permissions."""
