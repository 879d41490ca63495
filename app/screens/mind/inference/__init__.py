"""MIND Inference: what thinking costs, and who does it."""
