"""A small forum whose files are kept by Airlock. docs/build/attachments.md explains it."""
