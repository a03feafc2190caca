"""Bytes on the wire: DNS, HTTP and FTP. It knows nothing of pages, traps or rounds."""
