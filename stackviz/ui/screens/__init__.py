"""A module or a folder for each page, each with a `show(session)`."""
