"""One module per rule, whose `run` takes the rule's named files and settings.

A rule reruns when its module changes, or anything that the module imports, so each imports no more
than it needs.
"""
