SELECT c.url, r.rank, r.inlinks, md5(c.url) AS doc_id
FROM internal.catalog c JOIN internal.ranks r USING (url_id)
WHERE c.standing = 'kept'
