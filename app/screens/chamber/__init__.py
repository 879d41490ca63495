"""The Dream Chamber: a sleeping Golem's dream, seen from inside."""
