"""The Oracle's routes: what it attends to, what it makes of its own record, and what it is trying out."""
