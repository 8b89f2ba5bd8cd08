"""Plans, and the running of the fits that they ask for."""
