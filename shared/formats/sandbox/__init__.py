"""Runs each job of a format in a child process of its own, which is confined and has limits.

The host's side is `pool` and `reading_pool`. The child's side is `serving`, and `confinement` says what it
may do. A child is not trusted: `parsing` and `answer_rules` check all that it says.
"""
