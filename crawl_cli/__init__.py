"""The roundcrawl command. `arguments` declares each command, and a module of `commands` runs it."""
