"""MIND Technical Analysis: chart patterns, and the gut feelings and causes tied to them."""
