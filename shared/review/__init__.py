"""What moderators and members do about a file: decisions, reports, appeals and blocking."""
