"""Git, work copies, the sandbox and state kept in refs."""
