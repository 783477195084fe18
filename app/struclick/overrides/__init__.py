"""User corrections: blocks, item edits, selected examples, wrapper overrides, withdrawals and rollbacks."""
