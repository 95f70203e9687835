-- Order lines as baskets, in the order in which each first appears. Sorting the items makes the result repeat.
SELECT basket AS c0, list_sort(list(item)) AS c1
FROM (SELECT {basket} AS basket, {item} AS item, rowid AS line FROM {relation})
WHERE basket IS NOT NULL
GROUP BY basket
ORDER BY min(line)
