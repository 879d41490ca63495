"""MIND Chain Intelligence: the shape of the market, and the regime that follows from it."""
