"""How a project is set up and tested, as its own committed files tell. Nothing here is run.

Start at `sources.CommandSources`. Each way to test is a `suite.Suite`, from the config, from CI
(`workflows` reads it, `jobs` and `purpose` sort its steps, `ci` picks jobs) and from `manifests`.
"""
