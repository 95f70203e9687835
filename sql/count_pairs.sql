-- The pairs of items that rows hold together. On sparse data these are far fewer than the pairs that they might.
WITH held AS MATERIALIZED (
    SELECT tid, place FROM (SELECT tid, unnest(items) AS item FROM {transactions}) JOIN {wanted} USING (item)
)
SELECT a.place AS first, b.place AS second, count(*) AS support
FROM held AS a JOIN held AS b ON a.tid = b.tid
WHERE a.place < b.place AND a.place < {leading}
GROUP BY ALL
HAVING support >= {least}
LIMIT {most}
