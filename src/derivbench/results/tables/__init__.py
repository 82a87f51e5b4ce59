"""A file per question that the results answer. `results/registry.py` says how to add one."""
