"""What kind of page an HTML page is: an article, a listing and so on."""
