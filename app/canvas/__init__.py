"""Cells, inks and the canvas that every pane and widget draws on."""
