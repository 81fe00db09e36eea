"""Turns a file's bytes into views to judge and a copy to serve. It knows nothing of Azure, checks or policy.

`registry` lists the formats, and `sandbox` runs them. Only the sandbox imports a decoder.
"""
