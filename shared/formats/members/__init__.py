"""What every file with members shares: it hands its members back to the registry, under one budget.

`ViewCollector` gathers the views of one file. `MemberBudget` holds the limits of the whole upload.
"""
