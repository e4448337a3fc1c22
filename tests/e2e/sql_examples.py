"""Queries over two small tables, with the rows that Spark 4.1 gives for them."""

TABLES = {
    "t": """k,g,v,w,d
a,x,1,2.5,2015-01-31
a,y,4,,2016-02-29
b,x,4,1.5,2015-12-31
b,,9,7.25,2015-06-15
a,x,2,0.5,2014-03-09
""",
    "n": "g,label,rank\nx,ex,1\nx,cross,2\nz,zed,3\n,none,4\n",
}

# A query, and its result with `|` between the lines. Where the query leaves the order of the rows
# open, they stand in the order that Rankfold promises.
EXAMPLES = [
    # Column names
    ("SELECT count(*), SUM(v), count(DISTINCT k), max(v) + 1 FROM t",
     "count(1),sum(v),count(DISTINCT k),(max(v) + 1)|5,20,2,10"),
    ("SELECT -v, v <> 1, w IS NULL, CAST(v AS STRING), t.K, k LIKE 'a%' FROM t LIMIT 1",
     "(- v),(NOT (v = 1)),(w IS NULL),v,K,k LIKE a%|-1,false,false,1,a,true"),
    ("SELECT CASE v WHEN 1 THEN 'one' END, 1.50, NULL, DATE '2020-01-01' FROM t LIMIT 1",
     "CASE WHEN (v = 1) THEN one END,1.50,NULL,DATE '2020-01-01'|one,1.50,,2020-01-01"),
    ("SELECT sum(v) FILTER (WHERE w > 1) FROM t", "sum(v) FILTER (WHERE (w > 1))|14"),
    # Literals, precedence and coercion
    ("SELECT 1 + 2 * 3 AS a, -2 * -3 AS b, 1 | 2 & 4 AS c, NOT 1 = 2 AND 1 = 2 AS e, 'a' || 1 || 'b' AS f",
     "a,b,c,e,f|7,6,1,false,a1b"),
    ("SELECT -9223372036854775808 AS a, 9223372036854775808 AS b, 1e2 AS c, 2L AS e, 2D AS f, .5 AS h",
     "a,b,c,e,f,h|-9223372036854775808,9223372036854775808,100.0,2,2.0,0.5"),
    ("SELECT 0.1 + 0.2 AS a, 1 / 1.5 AS b, 1.5 * 2 AS c, 1 + '1' AS e, '7'::INT AS f, double(3) AS h",
     "a,b,c,e,f,h|0.3,0.6666666666666666,3.0,2,7,3.0"),
    ("SELECT count(*) AS n FROM t WHERE d BETWEEN '2015-01-01' AND '2015-12-31' AND v >= '4'", "n|2"),
    ("SELECT v IN (1, NULL) AS a, v NOT IN (2, 3) AS b, v IN (w, 4) AS c, (k, v) IN (('a', 1L)) AS e FROM t LIMIT 2",
     "a,b,c,e|true,true,false,true|,true,true,false"),
    ("SELECT w IS DISTINCT FROM NULL AS a, w > 1 IS NOT TRUE AS b, w > 1 IS UNKNOWN AS c FROM t LIMIT 2",
     "a,b,c|true,false,false|false,true,true"),
    ("SELECT label FROM n WHERE label LIKE ANY ('z%', '%ss') OR label NOT LIKE ALL ('%n%', '%s%')",
     "label|ex|cross|zed"),
    ("SELECT 1 << 2 + 1 AS a, 16 >> 2 & 6 AS b, -1L >>> 60 AS c, typeof(sum(w)) AS e, "
     "typeof(CAST(NULL AS ARRAY<ARRAY<DATE>>)) AS f FROM t", "a,b,c,e,f|8,4,15,double,array<array<date>>"),
    # Lazy forms
    ("SELECT if(v > 0, v, 1 DIV 0) AS a, coalesce(v, 1 DIV 0) AS b, nvl2(w, 'y', 'n') AS c, nullif(v, 4) AS e FROM t "
     "LIMIT 2", "a,b,c,e|1,1,y,1|4,4,n,"),
    ("SELECT CASE WHEN v > 0 THEN 1 ELSE CAST('x' AS INT) END AS a, ifnull(w, 0) AS b FROM t LIMIT 2",
     "a,b|1,2.5|1,0.0"),
    ("SELECT v FROM (SELECT v, v <> 4 AS ok FROM t) WHERE ok AND 12 DIV (v - 4) < 0", "v|1|2"),
    # Special syntax
    ("SELECT extract(YEAR FROM d) AS a, substring('hello' FROM 2 FOR 3) AS b, trim(LEADING 'x' FROM 'xax') AS c, "
     "position('l' IN 'hello') AS e, timestampdiff(DAY, d, DATE '2015-02-02') AS f FROM t LIMIT 1",
     "a,b,c,e,f|2015,ell,ax,3,2"),
    ("SELECT d + INTERVAL '1-1' YEAR TO MONTH AS a, TIMESTAMP '2020-01-01' - INTERVAL 1 DAY 2 HOURS AS b FROM t "
     "LIMIT 1", "a,b|2016-02-29,2019-12-30 22:00:00"),
    ("SELECT s.k, s.twice, s.* FROM (SELECT struct(k, v * 2 AS twice) AS s FROM t) LIMIT 1", "k,twice,k,twice|a,2,a,2"),
    ("SELECT * EXCEPT (g, w, d) FROM t LIMIT 1", "k,v|a,1"),
    ("SELECT v + 1 AS next, next * 2 AS doubled FROM t LIMIT 1", "next,doubled|2,4"),
    ("SELECT start, end, order FROM VALUES (1, 2, 3) AS r(start, end, order) ORDER BY order", "start,end,order|1,2,3"),
    # Grouping
    ("SELECT v % 2 AS odd, count(*) AS n FROM t GROUP BY odd", "odd,n|0,3|1,2"),
    ("SELECT upper(k) || '!' AS u, sum(v) AS s FROM t GROUP BY upper(k) HAVING s > 7", "u,s|B!,13"),
    ("SELECT k, sum(v) AS v FROM t GROUP BY 1 HAVING v > 7 AND k > 'a' ORDER BY max(w)", "k,v|b,13"),
    ("SELECT year(d) AS y, count(w) AS n FROM t GROUP BY ALL ORDER BY ALL DESC", "y,n|2016,0|2015,3|2014,1"),
    ("SELECT 5 AS x, count(*) AS n FROM t WHERE v > 9 GROUP BY 1", "x,n"),
    ("SELECT 1 AS x FROM t HAVING true", "x|1"),
    ("SELECT count(g, w) AS a, count(DISTINCT k, g) AS b, count(NULL) AS c, count(1) AS e FROM t", "a,b,c,e|3,3,0,5"),
    ("SELECT first(w) IGNORE NULLS AS a, last(g) AS b FROM t WHERE v > 3", "a,b|1.5,"),
    ("SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY v DESC) AS a, "
     "percentile_disc(0.25) WITHIN GROUP (ORDER BY v) AS b FROM t", "a,b|4.0,2.0"),
    ("SELECT k, listagg(v, '>') WITHIN GROUP (ORDER BY v DESC) AS l FROM t GROUP BY k", "k,l|a,4>2>1|b,9>4"),
    ("SELECT k, g, grouping_id() AS i, count(*) AS n FROM t WHERE v > 3 GROUP BY CUBE(k, g) ORDER BY i, k, g",
     "k,g,i,n|a,y,0,1|b,,0,1|b,x,0,1|a,,1,1|b,,1,2|,,2,1|,x,2,1|,y,2,1|,,3,3"),
    ("SELECT k, count(k) AS n FROM t GROUP BY k WITH ROLLUP HAVING grouping(k) = 1 OR k = 'b'", "k,n|,5|b,2"),
    ("SELECT k, g, sum(v) AS s FROM t GROUP BY GROUPING SETS ((k), (), (k), (g)) HAVING s > 9",
     "k,g,s|,,20|b,,13|b,,13"),
    ("SELECT k, g, max(v) AS m FROM t WHERE k = 'a' GROUP BY k, ROLLUP(g)", "k,g,m|a,,4|a,x,2|a,y,4"),
    ("SELECT k, count(*) AS n FROM t WHERE v > 9 GROUP BY ROLLUP(k)", "k,n"),
    ("SELECT * FROM (SELECT k, sum(v) AS s FROM t GROUP BY ROLLUP(k)) WHERE k IS NULL", "k,s|,20"),
    ("SELECT window.start, k, sum(v) AS s FROM t WHERE v > 2 GROUP BY window(d, '1000 days', '500 days'), k",
     "start,k,s|2013-10-22 00:00:00,a,4|2013-10-22 00:00:00,b,13|2015-03-06 00:00:00,a,4|2015-03-06 00:00:00,b,13"),
    ("SELECT window(d, '9000 days'), count(*) AS n FROM t GROUP BY 1 HAVING n = 0", "window,n"),
    ("SELECT mode() WITHIN GROUP (ORDER BY k) AS m FROM (SELECT k FROM t WHERE v = 4 ORDER BY k DESC LIMIT ALL)",
     "m|a"),
    # Order
    ("SELECT DISTINCT k, v > 3 AS big FROM t ORDER BY NOT big, k DESC", "k,big|b,true|a,true|a,false"),
    ("SELECT v FROM t ORDER BY w DESC NULLS FIRST LIMIT 2 OFFSET 1", "v|9|1"),
    ("SELECT v AS w FROM t ORDER BY w DESC OFFSET 3", "w|2|1"),
    # Queries in queries
    ("WITH t AS (SELECT v + 1 AS v FROM t), u(x) AS (SELECT v FROM t) SELECT sum(x) AS s FROM u", "s|25"),
    ("SELECT k FROM t UNION SELECT g FROM n UNION ALL SELECT 'a' ORDER BY 1 DESC", "k|z|x|b|a|a|"),
    ("(SELECT v FROM t ORDER BY v DESC LIMIT 1) UNION ALL (SELECT w FROM t LIMIT 1)", "v|9.0|2.5"),
    ("SELECT sum(y) AS s FROM (SELECT k, v, 1 AS y FROM t UNION ALL SELECT g, rank, 10 FROM n) WHERE v > 2", "s|23"),
    ("VALUES (1, 'a'), (2.5, NULL)", "col1,col2|1.0,a|2.5,"),
    ("SELECT k, sum(v) / (SELECT sum(v) FROM t) AS share FROM t GROUP BY k", "k,share|a,0.35|b,0.65"),
    ("SELECT count(*) AS n FROM t WHERE g IN (SELECT g FROM n) AND EXISTS (SELECT * FROM n WHERE rank > 3)", "n|3"),
    ("SELECT count(*) AS n FROM t WHERE g NOT IN (SELECT g FROM n)", "n|0"),
    ("SELECT count(*) AS n FROM t WHERE g NOT IN (SELECT g FROM n WHERE rank > (SELECT max(v) FROM t))", "n|5"),
    # Joins and table functions
    ("SELECT * FROM t JOIN n USING (g) WHERE v = 1 AND n.rank = 2",
     "g,k,v,w,d,label,rank|x,a,1,2.5,2015-01-31,cross,2"),
    ("SELECT v, label FROM t LEFT JOIN n ON n.g = t.g AND rank < v WHERE v < 5",
     "v,label|1,|4,|4,ex|4,cross|2,ex"),
    ("SELECT v FROM t LEFT JOIN n ON t.g = n.g WHERE label IS NULL", "v|4|9"),
    ("SELECT a.v, b.v FROM t a JOIN t b ON a.v * 2 = b.v AND a.k = b.k", "v,v|1,2|2,4"),
    ("SELECT v, label FROM t, n WHERE v = rank AND w > 1", "v,label|1,ex|4,none"),
    ("SELECT v, top FROM t CROSS JOIN (SELECT max(v) AS top FROM t) WHERE v > 4", "v,top|9,9"),
    ("SELECT v, e.p, x FROM t LATERAL VIEW posexplode(array(k, g)) e AS p, x WHERE v = 9", "v,p,x|9,0,b|9,1,"),
    ("SELECT v, explode(array(k, g)) AS x FROM t WHERE v = 2", "v,x|2,a|2,x"),
    ("SELECT sum(id) AS s FROM range(10, 0, -3)", "s|22"),
]  # fmt: skip
