SELECT a, m FROM lists
SELECT size(a), cardinality(m), array_size(b) FROM lists
SELECT get(a, 0), get(a, 3), get(a, -1) FROM lists
SELECT try_element_at(a, 1), try_element_at(a, -2), try_element_at(m, 'a') FROM lists
SELECT a[0] FROM lists
SELECT element_at(a, 2) FROM lists
SELECT try_element_at(a, 0) FROM lists
SELECT m['a'], m['b'], element_at(m, 'c'), m[NULL] FROM lists
SELECT map_keys(m), map_values(m) FROM lists
SELECT map_entries(m), map_from_entries(map_entries(m)) FROM lists
SELECT map_contains_key(m, 'b') FROM lists
SELECT map_from_arrays(map_keys(m), map_values(m)) FROM lists
SELECT array_contains(a, e), array_contains(a, 2) FROM lists
SELECT array_position(a, e) FROM lists
SELECT array_max(a), array_min(a) FROM lists
SELECT sort_array(a), sort_array(a, false), array_sort(a) FROM lists
SELECT reverse(a) FROM lists
SELECT concat(a, b), a || array(0.5) FROM lists
SELECT slice(a, 2, 2), slice(a, -1, 5), slice(a, -9, 1) FROM lists
SELECT slice(a, 0, 1) FROM lists
SELECT flatten(array(a, b)) FROM lists
SELECT array_append(a, e), array_prepend(a, e) FROM lists
SELECT array_remove(a, e), array_compact(a) FROM lists
SELECT array_repeat(e, 2), array_repeat('x', e - 2) FROM lists
SELECT array_distinct(a) FROM lists
SELECT array_union(a, b), array_intersect(a, b), array_except(a, b) FROM lists
SELECT arrays_overlap(a, b), arrays_overlap(a, a) FROM lists
SELECT array_join(a, '-'), array_join(a, '', '?') FROM lists
SELECT array(e, 1.5), array(a, b) FROM lists
SELECT struct(e, a), named_struct('x', e, 'y', m).y FROM lists
SELECT array(named_struct('e', e), NULL, named_struct('e', 2)).e FROM lists
SELECT map(1, e, 2, 0.5), map('k', a)['k'] FROM lists
SELECT map(e, 1) FROM lists
SELECT a = b, a < b, a IN (array(5), array(2, 2)) FROM lists
SELECT sequence(1, e), sequence(e, 0, -2) FROM lists
SELECT e, x FROM lists LATERAL VIEW explode(a) t AS x
SELECT e, x FROM lists LATERAL VIEW OUTER explode(a) t AS x
SELECT e, p, x FROM lists LATERAL VIEW posexplode(a) t AS p, x
SELECT key, value FROM lists LATERAL VIEW explode(m) t
SELECT pos, key, value FROM lists LATERAL VIEW posexplode_outer(m) t
SELECT e, col FROM lists LATERAL VIEW explode_outer(b) t
SELECT x, y FROM lists LATERAL VIEW explode(a) t AS x LATERAL VIEW explode(b) u AS y
SELECT key, value FROM lists LATERAL VIEW inline(map_entries(m)) t
SELECT e, explode(a) FROM lists
SELECT * FROM explode(array(1, 2))
SELECT w, count(*) FROM words LATERAL VIEW explode(split(lower(s), ' ')) t AS w GROUP BY w
SELECT array(), map(), array(NULL), size(array())
SELECT array(7, 8)[1], element_at(array(7, 8), -2), named_struct('a', named_struct('B', 2)).A.b
SELECT map('a', 1, 'a', 2)
SELECT named_struct('a', 1).b
SELECT sequence(1, 5, -1)
SELECT sequence(DATE '2015-01-30', DATE '2015-02-02'), sequence(DATE '2015-01-31', DATE '2015-05-01', INTERVAL 1 MONTH)
SELECT sequence(TIMESTAMP '2015-01-01 00:00:00', TIMESTAMP '2015-01-01 01:00:00', INTERVAL 25 MINUTES)
SELECT array_distinct(array('a', 'b', 'a', NULL, NULL)), array_distinct(array(struct(1, 'a'), struct(1, 'a'))), sort_array(array(1e0, CAST('NaN' AS DOUBLE), -1e0))
SELECT map_concat(m, map('z', 0.5)) FROM lists
SELECT map_concat(m, m) FROM lists
SELECT array_contains(array('1', '2'), '2'), array_contains(split('a b', ' '), 'b'), size(split('', ','))
SELECT array(1, 2)[1.0]
SELECT element_at(map(1, 'a'), 1), map(1.5, 'a')[1.5], map(DATE '2015-01-01', 1)[DATE '2015-01-01']
SELECT map_keys(m), count(*) FROM (SELECT m FROM VALUES (map(3, 4, 1, 2)), (map(1, 2, 3, 4)), (map(1, 4, 3, 2)) AS t(m) GROUP BY m) GROUP BY 1
SELECT count(*) FROM VALUES (array(map(3, 4, 1, 2))), (array(map(1, 2, 3, 4))) AS t(m) GROUP BY m
