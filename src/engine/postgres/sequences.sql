-- Each sequence as one JSON object, with the columns that own it or draw on it.
SELECT json_build_object(
    'name', seqrelid::regclass,
    'first', coalesce(pg_sequence_last_value(seqrelid) + seqincrement, seqstart),
    'last', CASE WHEN seqincrement > 0 THEN seqmax ELSE seqmin END,
    'columns', ARRAY(
        SELECT DISTINCT ARRAY[coalesce(pg_partition_root(attrelid), attrelid)::regclass::text, attname]
        FROM pg_attribute WHERE (attrelid, attnum) IN (
            SELECT refobjid, refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = seqrelid
            UNION ALL
            SELECT adrelid, adnum FROM pg_depend JOIN pg_attrdef ON oid = objid
            WHERE refclassid = 'pg_class'::regclass AND refobjid = seqrelid))
)
FROM pg_sequence JOIN pg_class ON oid = seqrelid WHERE relpersistence <> 't' ORDER BY seqrelid
