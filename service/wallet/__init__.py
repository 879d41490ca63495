"""Custody, signing in the owner's browser, and what the chain says. No private key comes here."""
