"""A scripted stand-in for Claude that speaks the Messages protocol over HTTP."""
