"""One adapter per rule: its `main` reads files, calls the library and writes files."""
