SELECT s LIKE 'aaa', s LIKE '', s LIKE '%' FROM words
SELECT s LIKE 'H%', s LIKE '%d', s LIKE '%o%' FROM words
SELECT s LIKE '_', s LIKE '__ __', s LIKE '%天_' FROM words
SELECT s LIKE 'a%a', s LIKE 'a%a%a%a', s LIKE '%a_a%', s LIKE 'aa%aa' FROM words
SELECT s LIKE '%\\%\\_%', s LIKE '%!%%' ESCAPE '!' FROM words
SELECT s LIKE concat('%', t, '%') FROM words
SELECT s NOT LIKE '%e%' FROM words
SELECT s ILIKE 'hello%', s ILIKE '%ÉLÈVE%', s NOT ILIKE 'A_A' FROM words
SELECT s LIKE ANY ('H%', '%a'), s LIKE ALL ('%o%', '%l%') FROM words
SELECT like(s, '%-_-%'), ilike(s, 'X') FROM words
SELECT s LIKE 'a\\b' FROM words
SELECT s RLIKE '^[A-Z]', s RLIKE 'o', s RLIKE '' FROM words
SELECT s REGEXP '\\d{2}', s NOT RLIKE '\\s' FROM words
SELECT regexp_like(s, '(?i)^hello'), regexp(s, '[\\u4e00-\\u9fa5]'), rlike(s, t) FROM words
SELECT s RLIKE '^.{5}$', s RLIKE '\\p{Lu}\\p{Ll}' FROM words
SELECT regexp_extract(s, '([a-z]+)') FROM words
SELECT regexp_extract(s, '(\\w+) (\\w+)', 2), regexp_extract(s, '[a-z]+', 0) FROM words
SELECT regexp_extract(s, '(x)|(a)', 2) FROM words
SELECT regexp_extract(s, '(a)', 2) FROM words
SELECT regexp_extract_all(s, '([a-z])[a-z]'), regexp_extract_all(s, 'a*', 0) FROM words WHERE n IS DISTINCT FROM -100
SELECT regexp_replace(s, '[aeiou]', '*') FROM words
SELECT regexp_replace(s, '(\\w+) (\\w+)', '$2 $1') FROM words
SELECT regexp_replace(s, '(?<first>[a-z])[a-z]+', '$' || '{first}\\$') FROM words
SELECT regexp_replace(t, 'a*', '-'), regexp_replace(s, '^\\s+|\\s+$', '') FROM words
SELECT regexp_replace(s, 'a', 'b', 2), regexp_replace(s, '-', t) FROM words
SELECT regexp_replace(s, 'a', '$3') FROM words
SELECT regexp_count(s, '[a-z]+'), regexp_count(s, 'aa') FROM words
SELECT regexp_instr(s, '[a-z天]'), regexp_substr(s, '[a-z]{2,}') FROM words WHERE n IS DISTINCT FROM -100
SELECT split(s, ' ') FROM words
SELECT split(s, '-'), split(s, '-+'), split(s, '[ -]', 2) FROM words
SELECT split(t, ''), split(s, 'a', -1), split(s, 'o', 1) FROM words
SELECT split(s, '\\s+')[0] FROM words
SELECT s RLIKE '(' FROM words
SELECT split('a.b', '.'), split('a.b', '\\.'), split('a|b', '[|]'), split(',a,', ',')
SELECT split('abc', '', 2), split('aXb', '(?=X)')
SELECT 'a\nb' LIKE 'a_b', 'a\nb' RLIKE 'a.b', 'ab\n' RLIKE 'b$'
SELECT 'a[b' RLIKE '[\\[x]', 'a.[' RLIKE '\\Q.[\\E', 'a&b' RLIKE '[&]b', regexp_replace('a1', '\\p{Alpha}', '-')
SELECT 'b' RLIKE '[a-c&&[^b]]', 'a-b.c' RLIKE r'^[\w-.]+$', '广' RLIKE r'\p{IsHan}', 'É' RLIKE '(?i)é', 'É' RLIKE '(?iu)é', regexp_replace('aaa', '(?U)a+', 'x')
SELECT regexp_replace('abab', '^a', 'x', 3), regexp_replace('abab', '(?<=b)a', 'x', 3), regexp_replace('abab', r'\bab', 'x', 3), regexp_replace('abab', '$', 'x', 4), regexp_replace('abab', '$', 'x', 5)
SELECT regexp_replace('ab', '(?<one>a)(x)?', '[$' || r'{one}$2$11\$\\]'), regexp_replace('ab', 'x', '$'), regexp_replace('ab', '', '-'), regexp_replace('aab', 'a*', '-')
SELECT split('abcdefg', r'(?<=\G...)'), split(',a,,', ','), split('', ','), split('', ''), split('a b', r'\b'), split('abc', '', 2), split('abc', '', 3), split('abc', '', 4), split('abc', 'x*', 2), split('a,b,', ',', -2)
SELECT regexp_replace('ab', 'a', '$' || '{one}')
SELECT 'a' RLIKE '[[:alpha:]]', 'x' RLIKE '[[:alpha:]]', 'café' RLIKE r'caf\b'
SELECT 'a' RLIKE 'a{,2}'
