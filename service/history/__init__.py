"""Our own record of each Golem: its last state, its logs, its figures over time, and its remains.

`recorder` writes each batch. Trades are stored by `trades/`, what the books need by `books/`, the views
for rewinding by `past/`, and predictions by `oracle/`.
"""
