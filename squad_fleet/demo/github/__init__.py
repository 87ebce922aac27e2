"""A simulated GitHub: REST, GraphQL and git over HTTP, with its limits and its refusals."""
