SELECT md5(s), sha1(s), sha(t), crc32(s) FROM words
SELECT sha2(s, 224), sha2(s, 256), sha2(s, 0), sha2(s, 384), sha2(s, 512), sha2(s, 100), sha2(s, n) FROM words
SELECT md5(repeat('ab', 1000)), sha1(repeat('ab', 1000)), sha2(repeat('ab', 1000), 512), crc32(repeat('ab', 1000))
SELECT hash(s), hash(t), hash(n), hash(s, t, n), xxhash64(s), xxhash64(t), xxhash64(n), xxhash64(s, t, n) FROM words
SELECT hash(a), hash(a, b), xxhash64(a), xxhash64(a, b), pmod(hash(a), 8) FROM ints
SELECT hash(b), hash(CAST(b AS INT)), hash(CAST(b AS SMALLINT)), xxhash64(b), xxhash64(CAST(b AS INT)) FROM ints
SELECT hash(1), hash(-1), hash(1L), hash(1S), hash(-1Y), hash(3000000000), hash(NULL), hash(true), hash(false)
SELECT xxhash64(1), xxhash64(-1), xxhash64(1L), xxhash64(1S), xxhash64(3000000000), xxhash64(NULL), xxhash64(true)
SELECT hash(x), hash(x, y), xxhash64(x), xxhash64(x, y) FROM reals
SELECT hash(p), hash(q), hash(w), hash(1.50), xxhash64(p), xxhash64(q), xxhash64(w) FROM money
SELECT hash(CAST(a AS DECIMAL(20,0))), xxhash64(CAST(a AS DECIMAL(19,0))), hash(CAST(a AS DECIMAL(18,0))) FROM VALUES (0), (-1), (127), (128), (-128), (-129), (32768) AS t(a)
SELECT hash(d), hash(ts), xxhash64(d), xxhash64(ts), hash(INTERVAL 3 MONTHS), xxhash64(INTERVAL 3 HOURS) FROM times
SELECT hash('Spark', array(123), 2), xxhash64('Spark', array(123), 2), hash(struct(1, 'a', array(1L, NULL), 2.5D))
SELECT hash(n + 1), hash(-n), hash(n * n), hash(n % 3), hash(abs(n)), hash(n + 1L), hash(coalesce(n, 0)), hash(if(n > 1, n, 0)) FROM words
SELECT hash(length(s)), hash(instr(s, t)), hash(hash(s)), hash(size(array(s))), hash(ascii(s)) FROM words
SELECT hash(year(d)), hash(month(d)), hash(day(d)), hash(hour(ts)), hash(datediff(d, DATE '2000-01-01')) FROM times
