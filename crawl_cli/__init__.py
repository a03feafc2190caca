"""The roundcrawl command. `arguments.py` declares each command, and a module of `commands` runs it."""
