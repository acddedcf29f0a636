SELECT HEX(sequence), HEX(CONVERT(converted USING utf32))
FROM (
    SELECT sequence, CONVERT(sequence USING %I) AS converted
    FROM (
        SELECT UNHEX(CONCAT(a.byte, b.byte, c.byte, d.byte)) AS sequence
        FROM (%s) AS a, (%s) AS b, (%s) AS c, (%s) AS d
    ) AS sequences
) AS characters
WHERE CHAR_LENGTH(converted) = 1 AND HEX(converted) = HEX(sequence)
