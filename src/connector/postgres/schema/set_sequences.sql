-- $1 maps each sequence's name to the value that it is to give next. One that is past its end is spent.
SELECT CASE
    WHEN next IS NULL OR CASE WHEN seqincrement > 0 THEN next > seqmax ELSE next < seqmin END
        THEN setval(seqrelid, CASE WHEN seqincrement > 0 THEN seqmax ELSE seqmin END, true)
    WHEN next <> seqstart AND next - seqincrement BETWEEN seqmin AND seqmax
        THEN setval(seqrelid, (next - seqincrement)::bigint, true)
    ELSE setval(seqrelid, least(greatest(next, seqmin), seqmax)::bigint, false) END
FROM json_each_text($1::json)
JOIN pg_sequence ON seqrelid = key::regclass, LATERAL (SELECT nullif(value, '')::numeric) n (next)
