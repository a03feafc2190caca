"""Sites that want a login: signing in, noticing that the session has lapsed, and keeping secrets out of the store."""
