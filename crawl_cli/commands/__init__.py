"""A module for each command, or family of commands. Each reads its arguments, calls the engine and prints."""
