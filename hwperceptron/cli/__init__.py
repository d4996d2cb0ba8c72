"""The command line. `main` holds the table of commands and says what a command's module provides."""
