SELECT * FROM sales
SELECT id, price * units AS total FROM sales WHERE paid AND units > 2
SELECT id FROM sales WHERE NOT paid OR region IS NULL
SELECT id, units FROM sales ORDER BY units, id LIMIT 9
SELECT id, units FROM sales ORDER BY units DESC, id DESC LIMIT 9
SELECT id, units FROM sales ORDER BY units NULLS LAST, id LIMIT 5 OFFSET 52
SELECT id, region FROM sales ORDER BY region DESC NULLS FIRST, 1 LIMIT 8
SELECT item FROM sales ORDER BY -id LIMIT 4
SELECT id FROM sales ORDER BY id OFFSET 60
SELECT id FROM sales LIMIT 0
SELECT DISTINCT region FROM sales
SELECT DISTINCT item, paid FROM sales ORDER BY 1, 2
SELECT region, item, sum(units) FROM sales GROUP BY ROLLUP(region, item)
SELECT region, paid, count(*), grouping(region), grouping(paid) FROM sales GROUP BY CUBE(region, paid)
SELECT region, item, max(price), grouping_id() FROM sales GROUP BY GROUPING SETS ((region, item), (item), ())
SELECT region, item, count(*) FROM sales GROUP BY region, item WITH ROLLUP
SELECT region, item, count(*) FROM sales GROUP BY region, item WITH CUBE
SELECT region, item, count(DISTINCT units) FROM sales GROUP BY region, ROLLUP(item)
SELECT region, median(price) FROM sales GROUP BY ROLLUP(region) HAVING grouping(region) = 1 OR count(*) > 5
SELECT item, count(*) FROM sales GROUP BY GROUPING SETS ((item), (item))
SELECT year(day), month(day), sum(cost) FROM sales GROUP BY ALL
SELECT upper(item) AS name, count(*) FROM sales GROUP BY name
SELECT units % 2, count(*) FROM sales GROUP BY 1
SELECT units + 1, count(*) FROM sales GROUP BY units
SELECT count(*) FROM sales GROUP BY item
SELECT item, sum(units) AS n FROM sales GROUP BY item HAVING n > 40
SELECT item FROM sales GROUP BY item HAVING avg(price) > 240
SELECT item FROM sales GROUP BY item ORDER BY sum(cost) DESC
SELECT sum(units) FROM sales HAVING count(*) > 1000
SELECT item, units FROM sales GROUP BY item
SELECT sum(count(*)) FROM sales
SELECT id FROM sales WHERE sum(units) > 1
SELECT nothing FROM sales
SELECT region, count(*) FROM sales WHERE id < 0 GROUP BY region
SELECT sum(price) / sum(units), max(day) - INTERVAL 1 DAY, round(avg(price), 2) FROM sales
SELECT sum(CASE WHEN paid THEN cost ELSE 0 END), sum(if(units > 2, 1, 0)) FROM sales
SELECT count(*) FILTER (WHERE paid), sum(units) FILTER (WHERE item = 'nut'), count(DISTINCT item) FILTER (WHERE units > 8) FROM sales
SELECT region, median(price) FILTER (WHERE paid), collect_list(id) FILTER (WHERE units = 13) FROM sales GROUP BY region
WITH totals AS (SELECT region, sum(units) AS n FROM sales GROUP BY region) SELECT max(n), count(*) FROM totals
WITH a AS (SELECT id, units FROM sales WHERE units > 5), b(n) AS (SELECT count(*) FROM a) SELECT n * 2 FROM b
SELECT t.n, count(*) FROM (SELECT item, region, count(*) AS n FROM sales GROUP BY 1, 2) t GROUP BY t.n
SELECT sum(id) FROM (SELECT id FROM sales ORDER BY price DESC, id LIMIT 5)
SELECT 'a', count(*) FROM sales UNION ALL SELECT 'b', sum(weight) FROM regions
SELECT units FROM sales WHERE id < 4 UNION ALL SELECT 0.5 UNION ALL SELECT NULL
SELECT region FROM sales UNION SELECT region FROM regions
SELECT id FROM sales WHERE id < 3 UNION ALL SELECT weight FROM regions ORDER BY id DESC LIMIT 4
VALUES (1, 'a'), (2.5, NULL)
SELECT col2, col1 FROM VALUES (1, 'a'), (2, 'b')
SELECT s.id, r.code FROM sales s JOIN regions r ON s.region = r.region WHERE s.id < 15
SELECT r.code, count(*), sum(s.units * r.weight) FROM sales s LEFT JOIN regions r ON s.region = r.region GROUP BY r.code
SELECT s.id, r.code FROM sales s LEFT OUTER JOIN regions r ON s.region = r.region AND r.weight = s.units WHERE s.id < 20
SELECT s.id, r.code FROM sales s LEFT JOIN regions r ON s.region = r.region AND r.weight > 2 AND s.paid WHERE s.id < 20
SELECT region, count(*) FROM sales INNER JOIN regions USING (region) GROUP BY region
SELECT count(*) FROM sales s LEFT JOIN regions r ON s.region = r.region WHERE r.code IS NULL
SELECT s.id, s.price - t.mean FROM sales s JOIN (SELECT item, avg(price) AS mean FROM sales GROUP BY item) t ON s.item = t.item WHERE s.id < 6
SELECT count(*) FROM sales s JOIN regions a ON s.region = a.region JOIN regions b ON s.units = b.weight
SELECT r.*, s.id FROM sales s JOIN regions r ON upper(left(s.region, 1)) = r.code WHERE s.id < 8
SELECT region FROM sales JOIN regions ON sales.region = regions.region
SELECT `unit price`, `select`, date FROM (SELECT price AS `unit price`, id AS `select`, day AS date FROM sales) WHERE `select` = 2
SELECT ID, Sales.Item FROM SALES WHERE Id IN (1, 2)
SELECT id * 2 AS twice, twice + 1 FROM sales WHERE id < 3
SELECT array(units, 1) AS k, count(*) FROM sales GROUP BY k
SELECT x, count(*) FROM reals GROUP BY x
SELECT x FROM reals WHERE x <> 0 OR x IS NULL ORDER BY x
SELECT s FROM words ORDER BY s DESC
SELECT 1 /* one */ + 1 AS two
SELECT region, grouping__id, count(*) FROM sales GROUP BY region WITH ROLLUP
SELECT * FROM range(3)
SELECT id FROM range(10, 0, -4)
SELECT typeof(price), typeof(cost * 2), typeof(cost / units), typeof(array(day)), typeof(units / 2) FROM sales LIMIT 1
SELECT count(*), typeof(sum(cost)), typeof(avg(cost)), typeof(median(cost)), typeof(sum(units)), typeof(round(avg(cost), 1)) FROM sales
SELECT count(*) FROM sales WHERE price > (SELECT avg(price) FROM sales)
SELECT count(*) FROM sales WHERE region IN (SELECT region FROM regions)
SELECT window.start, count(*) FROM times WHERE ts > '2015-01-01' GROUP BY window(ts, '1 day')
SELECT * EXCEPT (a, b, m) FROM lists
SELECT item, round(100 * sum(cost) / sum(units), 2) AS unit FROM sales GROUP BY item ORDER BY unit DESC
SELECT date_format(day, 'yyyy-MM') AS m, count(DISTINCT item) FROM sales GROUP BY m ORDER BY m NULLS LAST LIMIT 5
SELECT item, concat_ws(',', sort_array(collect_set(region))) FROM sales GROUP BY item
SELECT CASE WHEN price < 100 THEN 'low' ELSE 'high' END AS band, avg(units) FROM sales GROUP BY band
SELECT floor(price / 100) * 100 AS bin, count(*) FROM sales GROUP BY bin
SELECT item, max(struct(price, id)).id FROM sales GROUP BY item
SELECT item, sum(CAST(paid AS INT)) / count(*) FROM sales GROUP BY item
SELECT datediff(max(day), min(day)), months_between(max(day), min(day)) FROM sales
SELECT id FROM sales WHERE (region, units) IN (named_struct('region', 'north', 'units', 2L))
SELECT count(*) FROM sales WHERE day >= '2015-01-01' AND day < add_months('2015-01-01', 3)
SELECT session_window.start, session_window.end, count(*) FROM VALUES (TIMESTAMP '2024-01-01 10:00:00'), (TIMESTAMP '2024-01-01 10:05:00'), (TIMESTAMP '2024-01-01 10:10:01') AS v(t) GROUP BY session_window(t, '5 minutes')
