"""A stand-in Golem: a real server with a seeded market and a whole life."""
