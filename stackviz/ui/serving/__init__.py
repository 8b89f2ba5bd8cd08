"""The server around the pages: starting it, who may reach it, and whose work each visitor sees."""
