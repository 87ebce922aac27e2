"""Fakes of GitHub and of the model, for the demo, the tests and the benchmarks.

Both are real HTTP servers on the loopback interface, so the product runs against them unchanged.
Start at `github.service.FakeGitHub` and `model.service.ScriptedModel`.
"""
