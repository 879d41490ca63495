"""Leases: which worker keeps which Golem."""
