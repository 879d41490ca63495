"""From a typed query to its answer, over the same reads as the books, positions and timeline."""
