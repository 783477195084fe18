"""Detection of pages that pass the page check but are not about an entity, such as "not found" with status 200.

Each rule tests the cheap conditions first, because regular expressions cost more than the joins.
"""

from struclick_shared.storage.database import Database

_NOT_FOUND = r"(not found|nicht gefunden|introuvable|no encontrada|não encontrada|non trovata|niet gevonden|не найдена)"
NOT_FOUND_TITLE = rf"(?i)^error 404|^404\W+\w|{_NOT_FOUND}"
_SUSPECTS = rf"""
    SELECT page_key, pattern_id, regexp_matches(entity, '{NOT_FOUND_TITLE}\W*$') AS has_error_title, key IN (
        SELECT key FROM first_pages WHERE NOT is_listed GROUP BY key, pattern_id HAVING count(*) > 1
    ) AS is_repeated FROM first_pages WHERE NOT is_listed AND (has_error_title OR is_repeated)
"""
_TESTED_PAGES = r"""
    SELECT *, contains(strip_accents(lower(page_key)), lower(regexp_extract(strip_accents(entity), '\pL{3,}|\pN+')))
        AS url_has_name FROM first_pages SEMI JOIN suspects USING (pattern_id)
"""
_REPEATED_PAGES = "FROM tested_pages SEMI JOIN (FROM suspects WHERE is_repeated) USING (page_key)"
_ERROR_TITLE = """
    SELECT page_key FROM tested_pages SEMI JOIN (FROM suspects WHERE has_error_title) USING (page_key)
    WHERE NOT url_has_name
"""
# Namesakes also share a name, but on a site whose URLs contain names, their URLs contain it.
_REPEATED_NAME = """
    SELECT page_key FROM repeated_pages SEMI JOIN (
        SELECT pattern_id, key FROM repeated_pages
        WHERE pattern_id IN (SELECT pattern_id FROM tested_pages GROUP BY ALL HAVING avg(url_has_name::int) > 0.7)
        GROUP BY pattern_id, key HAVING min(page_key) < max(page_key) AND NOT bool_or(url_has_name)
    ) USING (pattern_id, key)
"""
# One page under several URLs also repeats its name and its list, but one URL is then a prefix of the others.
# Namesakes may share a single value, such as the cuisine of a chain's restaurants, but their pages differ in size.
_REPEATED_NAME_AND_LIST = """
    SELECT page_key FROM repeated_pages SEMI JOIN (
        SELECT key, list FROM repeated_pages GROUP BY key, list
        HAVING count(*) > 2 AND NOT bool_or(url_has_name) AND NOT starts_with(max(page_key), min(page_key))
            AND (min(item_count) > 1 OR max(page_size) - min(page_size) < 300)
    ) USING (key, list)
"""
# A soft 404 may show its URL as its name. Sequels also share a short list, but their pages differ in size.
_REPEATED_LIST_AND_SIZE = """
    SELECT page_key FROM first_pages WHERE list IN (
        SELECT list FROM first_pages
        WHERE list IN (SELECT list FROM first_pages WHERE item_count > 2 GROUP BY list HAVING count(*) > 3)
        GROUP BY list HAVING NOT starts_with(max(key), min(key))
            AND 2 * count_if(is_listed) < count(*) AND max(page_size) - min(page_size) < 300
    )
"""
# A member's page extends its entity's name: "Panel.resize". So does a nested entity's page, but those names are in
# the entity list about as often as other names.
_MEMBER_PAGES = r"""
    SELECT page_key FROM (
        WITH parts AS MATERIALIZED (
            FROM (
                SELECT *, regexp_extract(entity, '^(.+?)(<.*>)?(\.|::|#|/| [-–] |: )[^.:#/]+$', 1) AS whole
                FROM pages WHERE regexp_matches(entity, '[.:#/]| [-–] ')
            ) SEMI JOIN (SELECT pattern_id, entity AS whole FROM pages WHERE entity <> '') USING (pattern_id, whole)
        )
        FROM parts WHERE NOT is_listed AND pattern_id IN (
            SELECT pattern_id FROM pages LEFT JOIN (SELECT page_key, true AS is_part FROM parts) USING (page_key)
            WHERE entity <> '' GROUP BY pattern_id HAVING
                10 * (count(is_part) FILTER (is_listed) + 1)
                < count(is_part) * avg(is_listed::int) FILTER (is_part IS NULL)
        )
    )
"""
_CREATE_SUSPECTS = f"""
    CREATE TEMP VIEW first_pages AS FROM summaries WHERE page_index = 0; CREATE TEMP TABLE suspects AS {_SUSPECTS}
"""


def prepare_soft_404_query(database: Database) -> str:
    """Return a query for the keys of the pages that match any rule. It reads the tables `pages` and `summaries`."""
    rules = [_REPEATED_LIST_AND_SIZE, _MEMBER_PAGES]
    if database.execute(_CREATE_SUSPECTS).fetchone() == (0,):
        return " UNION ALL ".join(rules)
    tables = f"tested_pages AS MATERIALIZED ({_TESTED_PAGES}), repeated_pages AS MATERIALIZED ({_REPEATED_PAGES})"
    return f"WITH {tables} {' UNION ALL '.join([*rules, _ERROR_TITLE, _REPEATED_NAME, _REPEATED_NAME_AND_LIST])}"
