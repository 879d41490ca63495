"""Adding a Golem, signing in to it, and keeping its token fresh."""
