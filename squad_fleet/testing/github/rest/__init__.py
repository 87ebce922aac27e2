"""The fake's REST API.

Start at `api.RestCall`. Each family of endpoints is a module, in which `@routes.add` gives a
function its method, path and permission.
"""
