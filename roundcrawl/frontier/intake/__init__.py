"""What seeds, controls and a change of settings do to the known URLs, when a round opens."""
