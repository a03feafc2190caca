"""When a batch ends: the rules, and the watch on links that informs them."""
