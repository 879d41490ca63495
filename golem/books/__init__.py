"""The books: what Golems made in any period, reconciled with their NAV, by calendar day in any zone."""
