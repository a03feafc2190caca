"""Where a store's files live: a local folder, or a bucket on S3. `blobs.py` says what each has to offer."""
