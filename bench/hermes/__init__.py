"""How often Hermes answers rightly, with and without a model."""
