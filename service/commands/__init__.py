"""Sends commands to Golems, and confirms them by evidence.

`sender` sends one and `verdicts` reads the answer. `halts` decides when a halt is confirmed or broken,
from the `proofs` that `evidence` finds in events; `receipt_matcher` applies that to the receipts.
"""
