-- The entries of task $1 from key $2 to key $3, up to the one that takes their size past $4.
SELECT key, value
FROM (SELECT key, value, sum(octet_length(value)) OVER (ORDER BY key) - octet_length(value) AS earlier
      FROM _rowlift.state WHERE task = $1 AND key BETWEEN $2 AND $3 ORDER BY key LIMIT 1000) AS entries
WHERE earlier <= $4::numeric
ORDER BY key
