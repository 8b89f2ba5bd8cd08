"""The ways out: tables, a script, a model file and a report."""
