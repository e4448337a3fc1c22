SELECT * FROM (SELECT id, units FROM sales WHERE id < 6) a FULL JOIN (SELECT units, item FROM sales WHERE id BETWEEN 3 AND 7) b USING (units) ORDER BY 1, 2, 3
SELECT a.units, b.units, units FROM (SELECT id, units FROM sales WHERE id < 6) a NATURAL RIGHT JOIN (SELECT units, item FROM sales WHERE id BETWEEN 3 AND 7) b ORDER BY 1, 2
SELECT * FROM (SELECT id, units FROM sales WHERE id < 9) a LEFT SEMI JOIN (SELECT units FROM sales WHERE id > 40) b USING (units) ORDER BY 2
SELECT * FROM (SELECT id, units FROM sales WHERE id < 9) a ANTI JOIN (SELECT units FROM sales WHERE id > 40) b USING (units) ORDER BY 2
SELECT * FROM (SELECT id FROM sales WHERE id < 3) a NATURAL JOIN (SELECT id AS other FROM sales WHERE id < 3) b ORDER BY 1, 2
SELECT * FROM VALUES (1), (2) AS a(k) FULL JOIN VALUES (2.5), (2.0) AS b(k) USING (k) ORDER BY 1
SELECT a.id, count(c.id) FROM sales a LEFT JOIN (sales b JOIN sales c ON b.units = c.units AND c.paid) ON a.id = b.id + 50 GROUP BY 1 ORDER BY 1
SELECT count(*), count(a.id), count(b.id) FROM sales a FULL JOIN sales b ON a.units > b.units + 10 AND a.paid
SELECT count(*) FROM sales a CROSS JOIN sales b ON a.units <=> b.units
SELECT count(*) FROM sales a JOIN sales b ON a.cost = b.price OR a.units = b.cost
SELECT id, (SELECT count(*) FROM sales o WHERE o.units = s.units AND o.id < s.id) FROM sales s ORDER BY 1
SELECT id, (SELECT count(*) + 1 FROM sales o WHERE o.units = s.id HAVING count(*) < 2) FROM sales s ORDER BY 1
SELECT id, (SELECT count(*) FROM sales o WHERE o.units = s.id GROUP BY o.units) FROM sales s ORDER BY 1
SELECT id, (SELECT sort_array(collect_list(o.id)) FROM sales o WHERE o.units = s.id) FROM sales s WHERE id < 20 ORDER BY 1
SELECT id, (SELECT item FROM sales o WHERE o.region = s.region ORDER BY o.id DESC LIMIT 1) FROM sales s ORDER BY 1
SELECT id, (SELECT item FROM sales o WHERE o.id = s.units) FROM sales s ORDER BY 1
SELECT id, (SELECT item FROM sales o WHERE o.region = s.region) FROM sales s
SELECT id FROM sales s WHERE cost > (SELECT 1.2 * avg(cost) FROM sales o WHERE o.region = s.region) ORDER BY 1
SELECT region FROM sales s GROUP BY region HAVING EXISTS (SELECT 1 FROM sales o WHERE o.units = max(s.units) - 1) ORDER BY 1
SELECT id FROM sales s WHERE units NOT IN (SELECT units FROM sales o WHERE o.region = s.region AND o.id > 50) ORDER BY 1
SELECT id FROM sales WHERE (region, units) NOT IN (SELECT region, units FROM sales WHERE id > 50) ORDER BY 1
SELECT id FROM sales WHERE (region, units) IN (SELECT region, units FROM sales WHERE id > 50) OR id = 1 ORDER BY 1
SELECT id FROM sales s WHERE EXISTS (WITH near AS (SELECT id FROM sales o WHERE o.units = s.units) SELECT 1 FROM near WHERE id > 55) ORDER BY 1
SELECT s.id, t.* FROM sales s, LATERAL (SELECT o.id FROM sales o WHERE o.region = s.region ORDER BY o.id LIMIT 2) t WHERE s.id < 5 ORDER BY 1, 2
SELECT s.id, t.n FROM sales s LEFT JOIN LATERAL (SELECT count(*) AS n FROM sales o WHERE o.units = s.id) t ON t.n < 2 ORDER BY 1
SELECT units FROM sales WHERE paid INTERSECT ALL SELECT units FROM sales WHERE NOT paid ORDER BY 1
SELECT units FROM sales WHERE paid EXCEPT ALL SELECT units FROM sales WHERE NOT paid ORDER BY 1
SELECT region, paid FROM sales MINUS SELECT region, paid FROM sales WHERE id < 15 ORDER BY 1, 2
SELECT 1 UNION ALL SELECT 1 INTERSECT SELECT 2 UNION ALL SELECT 3 EXCEPT SELECT 4 ORDER BY 1
SELECT 1 INTERSECT SELECT 1.0
SELECT * FROM (SELECT region, item, units FROM sales) PIVOT (count(*) AS n, sum(units) AS s FOR item IN ('bolt', 'Écrou' AS nut, 'none', NULL)) ORDER BY 1
SELECT `{east, true}`, west FROM (SELECT region, paid, units FROM sales) PIVOT (max(units) - min(units) FOR (region, paid) IN (('east', true), ('west', false) AS west))
SELECT `2015_a`, `2015_b` FROM (SELECT year(day) AS y, units FROM sales) PIVOT (min(units) a, max(units) b FOR y IN (2015))
SELECT * FROM (SELECT id, units, price FROM sales WHERE id < 5) UNPIVOT (x FOR what IN (units AS n, price)) ORDER BY 1, 2
SELECT * FROM (SELECT id, units, cost FROM sales WHERE id < 5) UNPIVOT INCLUDE NULLS (x FOR what IN (units, cost)) u ORDER BY u.id, 2
