"""Tells a stand-in (a bot check, sign-in form, error page or empty body) from the page that was requested."""
