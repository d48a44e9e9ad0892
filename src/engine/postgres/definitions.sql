-- Everything but the tables, as SQL, in an order in which it can be made again. Each comes `before`
-- the tables or `after` them, unless it is of a kind that is `refused`.
WITH made AS MATERIALIZED (
    -- What an extension, a type or a constraint brings along is not made on its own.
    SELECT classid, objid FROM pg_depend WHERE objid >= 16384 AND objsubid = 0
    GROUP BY classid, objid HAVING NOT bool_or(deptype IN ('e', 'i', 'P'))
),
relation AS MATERIALIZED (
    SELECT * FROM pg_class WHERE oid >= 16384 AND oid IN (SELECT objid FROM made)
),
routine AS (
    SELECT p.*, EXISTS (
        SELECT FROM pg_depend d WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND refobjid IN (
            SELECT unnest(ARRAY[r.oid, t.oid, typarray]) FROM relation r JOIN pg_type t ON t.oid = reltype)
    ) AS needs_tables
    FROM pg_proc p WHERE p.oid >= 16384 AND p.oid IN (SELECT objid FROM made)
)
SELECT place, sql FROM (
    SELECT 'before', 0, ARRAY[oid], format('CREATE SCHEMA IF NOT EXISTS %I', nspname)
    FROM pg_namespace WHERE oid >= 16384 AND nspname !~ '^pg_' AND nspname <> 'public'
    UNION ALL
    SELECT 'before', 1, ARRAY[oid], format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %s', extname, extnamespace::regnamespace)
    FROM pg_extension WHERE oid >= 16384
    UNION ALL
    SELECT 'before', 1, ARRAY[oid], concat(
        'CREATE SEQUENCE ', oid::regclass, ' AS ', seqtypid::regtype, ' START ', seqstart,
        ' INCREMENT ', seqincrement, ' MINVALUE ', seqmin, ' MAXVALUE ', seqmax, CASE WHEN seqcycle THEN ' CYCLE' END)
    FROM pg_sequence JOIN relation ON oid = seqrelid
    UNION ALL
    (SELECT 'before', 1, ARRAY[0::oid], 'SET check_function_bodies = off' FROM routine LIMIT 1)
    UNION ALL
    SELECT 'before', 2, ARRAY[t.oid], CASE typtype
        WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype, (
            SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
            FROM pg_enum WHERE enumtypid = t.oid))
        WHEN 'd' THEN concat(
            'CREATE DOMAIN ', t.oid::regtype, ' AS ', format_type(typbasetype, typtypmod),
            ' DEFAULT ' || pg_get_expr(typdefaultbin, 0))
        WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', t.oid::regtype, (
            SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = typrelid AND NOT attisdropped))
        WHEN 'r' THEN format('CREATE TYPE %s AS RANGE (SUBTYPE = %s)', t.oid::regtype, (
            SELECT rngsubtype::regtype FROM pg_range WHERE rngtypid = t.oid))
        ELSE format('CREATE TYPE %s', t.oid::regtype)
    END
    FROM pg_type t WHERE t.oid >= 16384 AND t.oid IN (SELECT objid FROM made)
    UNION ALL
    SELECT CASE WHEN needs_tables THEN 'after' ELSE 'before' END, 2, ARRAY[p.oid], CASE prokind
        WHEN 'a' THEN (
            SELECT concat(
                format('CREATE AGGREGATE %s.%I (%s) (SFUNC = %s, STYPE = %s', pronamespace::regnamespace,
                    proname, coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), aggtransfn,
                    aggtranstype::regtype),
                ', FINALFUNC = ' || nullif(aggfinalfn::text, '-'),
                ', INITCOND = ' || quote_literal(agginitval), ')')
            FROM pg_aggregate WHERE aggfnoid = p.oid)
        ELSE rtrim(pg_get_functiondef(p.oid), E'\n')
    END
    FROM routine p
    UNION ALL
    SELECT 'before', 3, ARRAY[oid], format(
        'ALTER DOMAIN %s ADD CONSTRAINT %I %s', contypid::regtype, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contypid >= 16384 AND contypid IN (SELECT objid FROM made)
    UNION ALL
    SELECT 'after', 0, ARRAY[oid], format('ALTER TABLE %s INHERIT %s', oid::regclass, inhparent::regclass)
    FROM pg_inherits JOIN relation ON oid = inhrelid WHERE NOT relispartition
    UNION ALL
    SELECT 'after', 0, ARRAY[oid], format('ALTER SEQUENCE %s OWNED BY %s.%I', oid::regclass, attrelid::regclass, attname)
    FROM relation JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = oid
    JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid WHERE relkind = 'S'
    UNION ALL
    -- A view that was replaced may use ones that were made after it.
    SELECT 'after', 2, (
        WITH RECURSIVE used AS (
            SELECT r.oid UNION
            SELECT refobjid FROM used JOIN pg_rewrite w ON ev_class = used.oid
            JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = w.oid
        ) SELECT ARRAY[max(oid), count(*)::oid, r.oid] FROM used
    ), format(
        E'CREATE %sVIEW %s%s AS\n%s', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, oid::regclass,
        ' WITH (' || array_to_string(reloptions, ', ') || ')', rtrim(pg_get_viewdef(oid, true), ';'))
    FROM relation r WHERE relkind IN ('v', 'm')
    UNION ALL
    SELECT 'after', 3, ARRAY[oid], replace(pg_get_indexdef(oid), ' ON ONLY ', ' ON ')
    FROM pg_index JOIN relation ON oid = indexrelid WHERE indrelid IN (SELECT oid FROM relation)
    UNION ALL
    SELECT 'after', CASE contype WHEN 'f' THEN 5 ELSE 4 END, ARRAY[k.oid], format(
        'ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(k.oid))
    FROM pg_constraint k JOIN relation r ON r.oid = conrelid
    WHERE conparentid = 0 AND conislocal AND (contype = 'f' OR (relispartition AND contype IN ('p', 'u', 'c', 'x')))
    UNION ALL
    SELECT 'after', 6, ARRAY[oid], pg_get_triggerdef(oid)
    FROM pg_trigger WHERE NOT tgisinternal AND tgparentid = 0 AND tgenabled <> 'D'
    UNION ALL
    SELECT 'after', 6, ARRAY[oid], rtrim(pg_get_ruledef(oid), ';')
    FROM pg_rewrite WHERE oid >= 16384 AND rulename <> '_RETURN'
    UNION ALL
    SELECT 'refused', 0, ARRAY[objid], pg_describe_object(classid, objid, 0) FROM made
    WHERE classid <> ALL ('{pg_class, pg_type, pg_proc, pg_attrdef, pg_constraint, pg_trigger, pg_rewrite,
        pg_extension, pg_statistic_ext, pg_policy, pg_amop, pg_amproc}'::regclass[])
) AS definition (place, phase, turn, sql)
ORDER BY phase, turn
