"""What tests are built from: crawls, webs, and the real programs that they run against."""
