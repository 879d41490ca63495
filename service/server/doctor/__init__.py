"""`bardo doctor`'s checks. They only look: nothing is made, migrated or mended."""
