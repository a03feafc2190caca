"""Running a page's scripts in a browser that is answered from the store, and never from the network."""
