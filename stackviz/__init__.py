"""See whether stacking helps on your data, and why."""
