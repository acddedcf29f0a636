-- Up to $3 large objects, after the oid $1 and among those in $2 if that is given: the oid, a digest of the content,
-- and the statements that give it its owner, grants and comment. $4 is the size of a piece.
SELECT oid, (
        WITH RECURSIVE pieces (number, size, digest) AS (
            SELECT -1::bigint, $4::int, ''
            UNION ALL
            SELECT number + 1, length(data), md5(data)
            FROM pieces, LATERAL (SELECT lo_get(m.oid, (number + 1) * $4, $4) OFFSET 0) piece (data) WHERE size = $4)
        SELECT md5(string_agg(digest, '' ORDER BY number)) FROM pieces),
    concat_ws('; ', format('ALTER LARGE OBJECT %s OWNER TO %s', oid, lomowner::regrole),
        CASE WHEN lomacl IS NOT NULL THEN format('REVOKE ALL ON LARGE OBJECT %s FROM %s', oid, lomowner::regrole) END,
        (SELECT string_agg(DISTINCT format('GRANT %s ON LARGE OBJECT %s TO %s%s', privilege_type, oid,
                    coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
                    CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END) COLLATE "C", '; ')
         FROM aclexplode(lomacl)),
        format('COMMENT ON LARGE OBJECT %s IS ', oid) || quote_literal(obj_description(oid, 'pg_largeobject')))
FROM (SELECT oid, lomowner, lomacl FROM pg_largeobject_metadata
      WHERE oid > $1 AND ($2::oid[] IS NULL OR oid = ANY ($2)) ORDER BY oid LIMIT $3) m
ORDER BY oid
