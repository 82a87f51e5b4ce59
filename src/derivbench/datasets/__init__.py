"""Reading pair lists, matching them to a space, and assigning folds."""
