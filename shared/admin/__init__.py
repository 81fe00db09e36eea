"""What an operator does: erasing a user or a space, legal holds, and reading the backlog."""
