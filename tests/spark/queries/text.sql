SELECT length(s), len(s), char_length(s), character_length(t) FROM words
SELECT octet_length(s), bit_length(s) FROM words
SELECT lower(s), lcase(t) FROM words
SELECT upper(s), ucase(t) FROM words
SELECT initcap(s) FROM words
SELECT trim(s), ltrim(s), rtrim(s), btrim(s) FROM words
SELECT trim(BOTH t FROM s) FROM words
SELECT trim(LEADING 'aH 广' FROM s), trim(TRAILING 'd河 ' FROM s) FROM words
SELECT btrim(s, t), ltrim(t, s), rtrim(t, s) FROM words
SELECT lpad(s, n), rpad(s, n) FROM words
SELECT lpad(s, 12, t), rpad(s, 12, t) FROM words
SELECT lpad(s, 9, '广x'), rpad(s, 14, '') FROM words
SELECT substring(s, n) FROM words
SELECT substring(s, n, 3), substr(s, 2, n) FROM words
SELECT substring(s, 0, 2), substring(s, -3, 2), substring(s, -20, 12) FROM words
SELECT substring(s FROM 2 FOR 3) FROM words
SELECT left(s, n), right(s, n) FROM words
SELECT substring_index(s, t, n) FROM words
SELECT substring_index(s, t, 1), substring_index(s, t, -1), substring_index(s, t, 2) FROM words
SELECT split_part(s, t, 1), split_part(s, t, 3), split_part(s, t, -1), split_part(s, t, -2) FROM words
SELECT split_part(s, t, n) FROM words
SELECT instr(s, t) FROM words
SELECT locate(t, s), locate(t, s, n) FROM words
SELECT position(t IN s), position(t, s, 6) FROM words
SELECT contains(s, t), startswith(s, t), endswith(s, t) FROM words
SELECT replace(s, t, '<>'), replace(s, t) FROM words
SELECT translate(s, 'lo-a', '01') FROM words
SELECT translate(s, '广éa', 'gE😀'), translate(s, t, 'XY') FROM words
SELECT reverse(s) FROM words
SELECT repeat(t, n) FROM words
SELECT concat('[', space(n), ']') FROM words
SELECT concat(s, t), concat(s), concat(s, '-', n) FROM words
SELECT concat_ws('-', s, t, n), concat_ws(t, s, s) FROM words
SELECT concat_ws(',', array(s, t), NULL, array('z')) FROM words
SELECT levenshtein(s, t), levenshtein(t, s) FROM words
SELECT levenshtein(s, 'Hallo Welt'), levenshtein(s, t, 5) FROM words
SELECT ascii(s), chr(n), char(n + 190) FROM words
SELECT soundex(s) FROM words
SELECT base64(s) FROM words
SELECT CAST(unbase64(base64(s)) AS STRING) FROM words
SELECT hex(s) FROM words
SELECT overlay(s, t, 2), overlay(s, '_', 3, 0) FROM words
SELECT find_in_set(t, 'x,o,,aa,-') FROM words
SELECT elt(1, s, t), elt(2, s, t) FROM words
SELECT elt(n, s, t) FROM words
SELECT concat(), concat_ws('-'), concat(1, 2.50, true, DATE '2015-01-01', 1e10)
SELECT length(12345), upper(true), substring(20150131, 1, 4), lpad(7, 3, 0)
SELECT lower('ΟΔΟΣ ΣΟΦΟΣ'), upper('ǆ ﬁ'), lower('İ'), initcap('hello-world o\'neil ǆx')
SELECT lower('@AZ[`az{'), upper('@AZ[`az{')
SELECT soundex('Tymczak'), soundex('Ashcraft'), soundex('Pfister'), soundex('lee')
SELECT 'a\tb\n', 'it\'s', "double", '\u00e9', 'a' 'b', r'\d'
SELECT substring(s, 2, -1), substring(s, 100), left(s, 0), right(s, 100) FROM words
SELECT lpad(s, 0, 'x'), rpad(s, -1, 'x'), repeat(s, 0) FROM words
SELECT instr(s, ''), locate('', s, 3), locate('a', s, 0), replace(s, '', 'x'), substring_index(s, '', 1) FROM words
SELECT initcap(upper(s)), reverse(reverse(s)) = s FROM words
SELECT substring('abcdef', '2', '3'), lpad('a', '3', '-'), round(2.567, '1')
SELECT length(unbase64('w6k='))
