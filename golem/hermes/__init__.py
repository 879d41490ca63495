"""What is said to Hermes, what it takes that to mean, and what it answers."""
