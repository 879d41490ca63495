"""Users, their keys, Golems, grants and sessions, and who may reach what."""
