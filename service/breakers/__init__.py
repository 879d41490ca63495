"""Breakers: standing orders that halt a Golem when its NAV, its loss or its drawdown passes a limit."""
