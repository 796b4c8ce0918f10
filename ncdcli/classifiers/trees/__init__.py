"""`tree` and `forest`: decision trees that ask whether a text contains a substring."""
