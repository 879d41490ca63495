"""The books in the store: NAVs, costs and payments as they come, and closed days for each zone."""
