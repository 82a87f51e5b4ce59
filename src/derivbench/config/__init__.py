"""What a user can set, the limits on it, and the errors that name a mistake."""
