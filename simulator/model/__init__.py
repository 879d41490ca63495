"""The life of one made-up Golem. Seeded and free of I/O: the time is always an argument."""
