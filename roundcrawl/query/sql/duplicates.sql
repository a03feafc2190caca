SELECT url, host, copy_of, similarity
FROM internal.catalog
WHERE standing = 'copy'
