-- Differs once any lasting object has been made, changed or dropped. A changed row has a new xmin,
-- but so has that of a table which was only truncated, so pg_class is compared by content.
SELECT count(*), sum(mark) FROM (
    SELECT hashtext(concat(
        oid, relname, relnamespace, relpersistence, reloptions, relhassubclass, relrowsecurity,
        relforcerowsecurity, relreplident, relispopulated
    ))::bigint FROM pg_class WHERE oid >= 16384
    UNION ALL SELECT xmin::text::bigint FROM pg_attribute WHERE attrelid >= 16384
    UNION ALL SELECT xmin::text::bigint FROM pg_attrdef
    UNION ALL SELECT xmin::text::bigint FROM pg_constraint WHERE oid >= 16384
    UNION ALL SELECT xmin::text::bigint FROM pg_rewrite WHERE oid >= 16384
    UNION ALL SELECT xmin::text::bigint FROM pg_trigger
    UNION ALL SELECT xmin::text::bigint FROM pg_sequence
    UNION ALL SELECT xmin::text::bigint FROM pg_inherits
    UNION ALL SELECT xmin::text::bigint FROM pg_enum
    UNION ALL SELECT xmin::text::bigint FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT xmin::text::bigint FROM pg_type WHERE oid >= 16384
    UNION ALL SELECT xmin::text::bigint FROM pg_namespace WHERE nspname !~ '^pg_'
    -- ANALYZE leaves statistics that only this role's own tables show it.
    UNION ALL SELECT 1 FROM pg_stats WHERE schemaname !~ '^pg_' AND schemaname <> 'information_schema'
) AS marks (mark)
