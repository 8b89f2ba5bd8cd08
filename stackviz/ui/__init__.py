"""The dashboard. It holds no statistics: it asks a study, and shows what `plot` draws."""
