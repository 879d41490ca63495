"""MIND Dreams: the journal while a Golem is awake, and the dream itself while it sleeps."""
