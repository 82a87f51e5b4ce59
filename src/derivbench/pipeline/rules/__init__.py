"""What the rules in `workflow/` use: their files and settings, resources, and start-up."""
