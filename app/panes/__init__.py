"""The kit that screens are declared from: panes, layouts, modals, and the scene that they draw."""
