"""Every screen, a package for each window."""
