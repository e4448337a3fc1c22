SELECT transform(a, x -> x + e), transform(a, (x, i) -> x * i), transform(a, x -> 'c'), transform(a, e -> e) FROM lists
SELECT transform(a, x -> transform(b, y -> x * y + e)), transform(a, x -> filter(b, x -> x > 2)) FROM lists
SELECT transform(a, x -> named_struct('v', x, 't', concat('#', x))), transform(array(named_struct('p', 1)), s -> s.p + 1) FROM lists
SELECT filter(a, x -> x > 1), filter(a, (x, i) -> i % 2 = 0), filter(a, x -> x IS NULL), filter(a, x -> array_contains(b, x)) FROM lists
SELECT exists(a, x -> x > 3), exists(a, x -> x > 4), exists(b, x -> x IS NULL), forall(a, x -> x > 0), forall(a, x -> x > 1) FROM lists
SELECT exists(array(1, 0), x -> 1 / x > 0), forall(array(1, 0), x -> 1 / x < 0)
SELECT transform(array(1, 0), x -> 1 / x)
SELECT transform(a, x -> CASE WHEN x = 1 THEN NULL ELSE 6 DIV (x - 1) END), transform(a, x -> x + 1 BETWEEN 3 AND e + 1) FROM lists
SELECT aggregate(a, 0, (s, x) -> s + x), aggregate(a, 0L, (s, x) -> s + coalesce(x, 0) * e, s -> s * 10), reduce(a, '', (s, x) -> concat(s, x, '/')) FROM lists
SELECT aggregate(a, named_struct('t', 0D, 'n', 0), (s, x) -> named_struct('t', s.t + x, 'n', s.n + 1), s -> try_divide(s.t, s.n)) FROM lists
SELECT aggregate(a, CAST(array() AS ARRAY<INT>), (s, x) -> concat(array(x), s)), aggregate(a, CAST(NULL AS INT), (s, x) -> coalesce(s, x), s -> coalesce(s, -1)) FROM lists
SELECT zip_with(a, b, (x, y) -> x + y), zip_with(a, b, (x, y) -> coalesce(x, y, e)), zip_with(a, array('p'), (x, y) -> struct(x, y)) FROM lists
SELECT transform_keys(m, (k, v) -> upper(k)), transform_values(m, (k, v) -> v * e), map_filter(m, (k, v) -> v > 1 OR k = 'a') FROM lists
SELECT transform_keys(map('a', 1, 'b', 2), (k, v) -> 'c')
SELECT transform(split(s, ' '), w -> length(w)), filter(split(s, ''), c -> c = t) FROM words
SELECT aggregate(sequence(1, 5000), 0L, (s, x) -> s + x), size(filter(sequence(1, 5000), x -> x % 7 = 0))
SELECT transform(a, x -> x * 2) AS d, count(*) FROM lists GROUP BY transform(a, x -> x * 2)
SELECT e, transform(array(1, 2), x -> x * e) FROM lists GROUP BY e
SELECT filter(sort_array(collect_list(a)), x -> x > 0), sum(aggregate(array(a, b), 0L, (s, x) -> s + x)) FROM ints
SELECT e FROM lists WHERE exists(a, x -> x = e)
SELECT histogram_numeric(x, 5) FROM VALUES (0), (1), (2), (10), (2), (NULL) AS t(x)
SELECT histogram_numeric(CAST(x AS DOUBLE), 2), histogram_numeric(x, 2) FROM VALUES (1), (2), (101), (104) AS t(x)
SELECT histogram_numeric(p, 10), histogram_numeric(p, 10) FILTER (WHERE false) FROM money
SELECT histogram_numeric(d, 10) FROM times
SELECT histogram_numeric(a, 1) FROM ints
