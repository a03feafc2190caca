#!/bin/sh
# Starts Chromium as another user, which Playwright cannot do. browser_launch in chromium.py sets the variables.
# The profile that Playwright has made is root's, and the last --user-data-dir counts.
exec "$ROUNDCRAWL_PYTHON" -I -S -c '
import os, sys
program, user = os.environ["ROUNDCRAWL_CHROMIUM"], int(os.environ["ROUNDCRAWL_USER"])
os.setgroups([])
os.setgid(user)
os.setuid(user)
os.chdir(os.environ["HOME"])
os.execv(program, [program, *sys.argv[1:]])
' "$@" --user-data-dir="$HOME/profile"
