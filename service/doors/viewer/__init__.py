"""One viewer's session, through whichever door."""
