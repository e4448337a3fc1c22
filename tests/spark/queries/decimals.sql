SELECT p + q, p - q FROM money
SELECT p * q FROM money
SELECT p / q FROM money
SELECT p % q, pmod(p, q) FROM money
SELECT p DIV q FROM money
SELECT p + w, w - q FROM money
SELECT w * q FROM money
SELECT w * w FROM money
SELECT w / q FROM money
SELECT p / w FROM money
SELECT w / w FROM money
SELECT w % q, p % w FROM money
SELECT w DIV q FROM money
SELECT p + 1, p * 100, p / 3 FROM money
SELECT 1 / q, 100 % q FROM money
SELECT p * 0.075, p / 1.5 FROM money
SELECT p + 1e0 FROM money
SELECT p * CAST(q AS BIGINT) FROM money
SELECT -p, abs(p), abs(w) FROM money
SELECT p = q, p < q, w >= p FROM money
SELECT p IN (1.1, 0, 5) FROM money
SELECT greatest(p, q), least(p, w) FROM money
SELECT coalesce(p, q), if(p > 0, w, 1) FROM money
SELECT round(p), round(p, 1), round(p, 5), round(p, -2) FROM money
SELECT bround(p), bround(p, 1), bround(q, 2) FROM money
SELECT round(w, 3), round(w, -13), round(w, -20) FROM money
SELECT floor(p), ceil(p), ceiling(w) FROM money
SELECT floor(q, 1), ceil(q, 2), floor(p, -1), ceil(p, -3) FROM money
SELECT try_divide(q, p), try_mod(q, p) FROM money
SELECT try_multiply(w * w, w), try_add(w, w), try_subtract(p, w) FROM money
SELECT q / p FROM money
SELECT w * w * w FROM money
SELECT sqrt(q), signum(p) FROM money
SELECT CAST(p AS BIGINT), CAST(w AS DOUBLE), CAST(w AS STRING), CAST(p AS BOOLEAN) FROM money
SELECT CAST(q AS DECIMAL(4,1)), CAST(p AS DECIMAL(20,8)) FROM money
SELECT try_cast(p AS DECIMAL(4,1)), try_cast(w AS DECIMAL(38,30)) FROM money
SELECT CAST(p AS DECIMAL(4,1)) FROM money
SELECT sum(p), sum(q), sum(w) FROM money
SELECT avg(p), avg(q), avg(w) FROM money
SELECT min(p), max(w) FROM money
SELECT sum(p * q) / sum(q) FROM money
SELECT sum(DISTINCT p), count(DISTINCT q) FROM money
SELECT 0.1 + 0.2, 1.0BD / 3, 2 / 3.0BD, 10.00 * 10.0
SELECT 99999999999999999999999999999999999999 + 1
SELECT 99999999999999999999999999999999999999 - 1, -99999999999999999999999999999999BD / 7
SELECT 0.00000000000000000000000000000000000001 * 0.5, 1 / 0.00000000000000000000000000000003BD
SELECT 12345678901234567890.123456789 * 98765432.10987654321
SELECT 0.12345678901234567890123456789012345678 + 1000000
SELECT 1234567890123456789012345678 % 0.0000007
SELECT 9223372036854775808, 1.50BD, 1.5D, 10L
SELECT round(9.99, 1), round(-0.5), round(99.5), bround(0.5)
SELECT 1.0 / 0.0
SELECT 1.0 / n FROM VALUES (3) AS t(n)
