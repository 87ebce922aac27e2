"""The fake's GraphQL API, over the subset of the real schema in `schema.graphql`.

Start at `api.GraphCall`. The resolvers are in `lookups` and `fields`.
"""
