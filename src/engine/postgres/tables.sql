-- Each table as one JSON object. A partition is part of its table.
WITH RECURSIVE stored AS MATERIALIZED (
    SELECT oid, relname, relnamespace, relkind, relpersistence, relispartition, relpartbound,
        coalesce(pg_partition_root(oid), oid) AS root
    FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence <> 't'
),
-- A column's type, then what that is a domain over, and so on.
layer AS (
    SELECT attrelid, attnum, atttypid AS type, atttypmod AS modifier FROM pg_attribute
    WHERE attrelid >= 16384 AND attrelid IN (SELECT oid FROM stored) AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attrelid, attnum, typbasetype, typtypmod FROM layer JOIN pg_type ON oid = type WHERE typtype = 'd'
),
domain_rule AS MATERIALIZED (
    SELECT attrelid, attnum, contype, pg_get_expr(conbin, 0, true) AS condition
    FROM layer JOIN pg_constraint ON contypid = type
),
field AS MATERIALIZED (
    SELECT a.attrelid, a.attnum, attname, json_build_object(
        'name', attname,
        'declared', format_type(atttypid, atttypmod),
        'base', format_type(type, modifier),
        'not_null', attnotnull OR (a.attrelid, a.attnum) IN (SELECT attrelid, attnum FROM domain_rule WHERE contype = 'n'),
        'is_computed', attgenerated <> '',
        'labels', ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = type ORDER BY enumsortorder),
        'checks', ARRAY(
            SELECT condition FROM domain_rule r WHERE (r.attrelid, r.attnum, contype) = (a.attrelid, a.attnum, 'c'))
    ) AS about, concat(
        quote_ident(attname), ' ', format_type(atttypid, atttypmod),
        ' COLLATE ' || nullif(nullif(attcollation, typcollation), 0)::regcollation,
        CASE
            WHEN attidentity <> '' THEN (
                SELECT format(' GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s MINVALUE %s)',
                    CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, seqrelid::regclass, seqstart,
                    seqincrement, seqmin)
                FROM pg_sequence WHERE seqrelid = pg_get_serial_sequence(a.attrelid::regclass::text, attname)::regclass)
            WHEN attgenerated = '' THEN ' DEFAULT ' || pg_get_expr(adbin, adrelid)
            ELSE format(' GENERATED ALWAYS AS (%s) %s', pg_get_expr(adbin, adrelid),
                CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END)
        END,
        CASE WHEN attnotnull THEN ' NOT NULL' END
    ) AS sql
    FROM layer JOIN pg_type t ON t.oid = type AND typtype <> 'd'
    JOIN pg_attribute a USING (attrelid, attnum)
    LEFT JOIN pg_attrdef ON adrelid = a.attrelid AND adnum = a.attnum
),
rule AS MATERIALIZED (
    SELECT k.*, root FROM pg_constraint k JOIN stored s ON s.oid = conrelid WHERE conrelid >= 16384
),
unique_index AS MATERIALIZED (
    SELECT root, indexrelid, indisprimary AND indrelid = root AS is_primary,
        indisunique AND indpred IS NULL AND indexprs IS NULL AND NOT indisexclusion AS is_plain, indnullsnotdistinct,
        ARRAY(
            SELECT attname FROM unnest(indkey[0:indnkeyatts - 1]) WITH ORDINALITY AS k (attnum, turn)
            JOIN field USING (attnum) WHERE attrelid = indrelid ORDER BY turn) AS columns
    FROM pg_index JOIN stored ON oid = indrelid WHERE indisunique OR indisexclusion
)
SELECT json_build_object(
    'namespace', (SELECT nspname FROM pg_namespace n WHERE n.oid = relnamespace),
    'name', relname,
    'qualified', t.oid::regclass,
    'is_partitioned', relkind = 'p',
    'columns', ARRAY(SELECT about FROM field WHERE attrelid = t.oid ORDER BY attnum),
    'keys', ARRAY(
        SELECT json_build_object('is_primary', is_primary, 'columns', columns)
        FROM unique_index WHERE root = t.oid AND is_plain ORDER BY NOT is_primary, indexrelid),
    'has_other_keys', EXISTS (SELECT FROM unique_index WHERE root = t.oid AND (NOT is_plain OR indnullsnotdistinct)),
    'links', ARRAY(
        SELECT json_build_object(
            'parent', coalesce(pg_partition_root(confrelid), confrelid)::regclass, 'on_delete', confdeltype,
            'columns', array_agg(own.attname ORDER BY turn), 'parent_columns', array_agg(other.attname ORDER BY turn))
        FROM rule, unnest(conkey, confkey) WITH ORDINALITY AS k (own_number, other_number, turn), field own, field other
        WHERE root = t.oid AND contype = 'f' AND conparentid = 0
            AND (own.attrelid, own.attnum) = (conrelid, own_number)
            AND (other.attrelid, other.attnum) = (confrelid, other_number)
        GROUP BY rule.oid, confrelid, confdeltype ORDER BY rule.oid),
    'checks', ARRAY(
        SELECT pg_get_expr(conbin, conrelid, true) FROM rule
        WHERE root = t.oid AND contype = 'c' AND (conislocal OR conrelid = t.oid) ORDER BY oid),
    -- A row must have a partition to go to. Those made by hash leave no gaps.
    'bounds', (
        SELECT string_agg(format('(%s)', pg_get_partition_constraintdef(oid)), ' OR ' ORDER BY oid) FROM stored
        WHERE root = t.oid AND relispartition AND relkind = 'r'
        HAVING bool_and(pg_get_expr(relpartbound, oid) !~ '^(DEFAULT|FOR VALUES WITH)')),
    'sql', concat(
        'CREATE ', CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, 'TABLE ', t.oid::regclass, E' (\n  ',
        array_to_string(
            ARRAY(SELECT sql FROM field WHERE attrelid = t.oid ORDER BY attnum) || ARRAY(
                SELECT format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)) FROM rule
                WHERE conrelid = t.oid AND contype IN ('p', 'u', 'c', 'x') ORDER BY oid),
            E',\n  '),
        E'\n)', ' PARTITION BY ' || pg_get_partkeydef(t.oid),
        (SELECT string_agg(concat(
                E';\nCREATE TABLE ', relid, ' PARTITION OF ', parentrelid, ' ', pg_get_expr(p.relpartbound, p.oid),
                ' PARTITION BY ' || pg_get_partkeydef(p.oid)), '' ORDER BY level, p.oid)
            FROM pg_partition_tree(t.oid) JOIN stored p ON p.oid = relid WHERE level > 0))
)
FROM stored t WHERE NOT relispartition ORDER BY t.oid
