"""The stages, the plan that links them, and what decides whether a result is current.

docs/development.md has a diagram. The workflow's rules and the Python interface both drive these.
"""
