"""The Oracle's seven widgets. Each follows the Golem's mood, and fades with its phase."""
