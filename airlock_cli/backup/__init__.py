"""Copying a storage account to a folder while the app runs, and restoring it: see docs/run/backup.md."""
