"""What the app should do, worked out from the manual. Nothing here imports the app."""
