"""What an operator does: erasing a user or a space, and reading the backlog."""
