"""The GraphQL API, over a subset of the real schema."""
