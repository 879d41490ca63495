"""The one record of a Golem's trades: what we heard of them, merged with what it lists, and their sums."""
