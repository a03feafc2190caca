"""When a batch ends: the rules, and the watches on links and on the inbox that inform them."""
