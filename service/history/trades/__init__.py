"""The ledger in the store: one row for each trade, and exact sums that are kept beside them."""
