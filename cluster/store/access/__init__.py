"""What LMDB asks of the processes that share a store: one opening in each, and a table of their readers."""
