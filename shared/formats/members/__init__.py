"""What every file with members shares: it hands its members back to the registry, under one budget.

`contents.Contents` gathers one file's views. `budget.Budget` holds the limits of the whole upload.
"""
