"""The frame engine: motion and effects over each viewer's picture, sent as differences."""
