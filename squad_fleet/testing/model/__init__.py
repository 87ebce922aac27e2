"""A scripted stand-in for Claude that speaks the Messages protocol over HTTP.

Start at `service.ScriptedModel`. Scripts are written with the functions in `steps`.
"""
