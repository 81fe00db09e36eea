"""What an operator does: erasing a user, and reading the backlog."""
