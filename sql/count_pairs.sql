-- The pairs of items that rows hold together. On sparse data these are far fewer than the pairs that they might.
-- Each row is paired with itself as it streams by: a self-join of a long table exhausts memory.
WITH rows AS (
    SELECT list_filter([({places}::INTEGER[])[item + 1] FOR item IN items], lambda place: place >= 0) AS places
    FROM {transactions}
)
SELECT first, second, count(*) AS support
FROM (SELECT first, unnest(places) AS second FROM (SELECT unnest(places) AS first, places FROM rows) WHERE first < {leading})
WHERE first < second
GROUP BY ALL
HAVING support >= {least}
LIMIT {most}
