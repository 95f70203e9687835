-- All that discretisation needs to know of a column: how often each value occurs in each class.
SELECT {value} AS value, {label} AS label, count(*) AS rows
FROM {relation}
WHERE {value} IS NOT NULL
GROUP BY ALL
