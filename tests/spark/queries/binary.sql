SELECT hex(unhex('fFf')), hex(unhex('')), hex(unhex('g0')), hex(X'1'), typeof(X'00')
SELECT hex(binary(s)), length(binary(s)), octet_length(binary(s)), bit_length(binary(s)), base64(binary(s)) FROM words
SELECT hex(substr(binary(s), 2, 3)), hex(substr(binary(s), -2)), hex(substr(binary(s), -9, 4)), hex(substr(binary(s), 0, 1)) FROM words
SELECT hex(concat(X'FF', binary(s))), CAST(unhex(hex(s)) AS STRING), concat(binary(s), '!') FROM words
SELECT X'7F' < X'80', X'00' < X'0000', X'61' = 'a', X'FF' IN (X'FE', X'FF'), hex(greatest(X'FF', X'01'))
SELECT hex(min(binary(s))), hex(max(binary(s))), count(DISTINCT binary(s)) FROM words
