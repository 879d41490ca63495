"""From English to a typed query. Every word finds a place in the query, or the question is refused."""
