"""A fake GitHub: REST, GraphQL and git over HTTP, with its limits and its refusals.

Start at `service.FakeGitHub`. Tests play the people through the objects in `state`; the code under
test reaches the same objects through `rest`, `graphql_api` and `git_http`.
"""
