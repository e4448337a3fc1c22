SELECT sqrt(x), cbrt(x) FROM reals
SELECT exp(x), expm1(x) FROM reals
SELECT ln(x), log(x) FROM reals
SELECT log10(x), log2(x), log1p(x) FROM reals
SELECT log(y, x) FROM reals
SELECT pow(x, y), power(x, 2), pow(x, 0.5) FROM reals
SELECT hypot(x, y) FROM reals
SELECT sin(x), cos(x), tan(x) FROM reals
SELECT cot(x), sec(x), csc(x) FROM reals
SELECT asin(x), acos(x), atan(x) FROM reals
SELECT atan2(x, y) FROM reals
SELECT sinh(x), cosh(x), tanh(x) FROM reals
SELECT asinh(y % 100 + 0.25), acosh(x), atanh(x / 4) FROM reals
SELECT degrees(x), radians(x) FROM reals
SELECT signum(x), sign(y) FROM reals
SELECT rint(x) FROM reals
SELECT isnan(x), nanvl(x, y) FROM reals
SELECT round(x) FROM reals
SELECT round(x, 2), round(x, 7), round(x, 20) FROM reals
SELECT round(x, -2), round(y, -299) FROM reals
SELECT bround(x), bround(x, 2), bround(y) FROM reals
SELECT floor(x), ceil(x) FROM reals WHERE x IS NULL OR abs(x) < 9e18
SELECT width_bucket(x, 0, 10, 5), width_bucket(x, 3, -3, 4) FROM reals
SELECT round(x, NULL) FROM reals
SELECT round(a), round(a, 2), round(a, -1), round(a, -30) FROM ints
SELECT bround(a, -1) FROM ints
SELECT floor(a), ceil(a), floor(a, -1), ceil(a, -1) FROM ints
SELECT factorial(b) FROM ints
SELECT sqrt(a), pow(a, b), sign(a) FROM ints
SELECT bin(a), hex(a) FROM ints
SELECT conv(a, 10, 16), conv(a, 10, -2), conv(b, 16, 36) FROM ints
SELECT width_bucket(a, 0, 10, b) FROM ints
SELECT pi(), e()
SELECT round(1.005e0, 2), round(0.285e0, 2), round(1.45e0, 1), round(-0.4e0), round(0.49999999999999994e0), round(123456789012345.67e0, 1)
SELECT bround(0.125e0, 2), bround(0.135e0, 2), bround(3.5e0), bround(-2.5e0)
SELECT floor(2.789e0, 2), ceil(-2.789e0, 1)
SELECT factorial(20), factorial(21), factorial(0)
SELECT round(9223372036854775807, -1)
SELECT conv('zz', 36, 10), conv('12x', 10, 2), conv('', 10, 2), conv('1', 1, 2), conv('FFFFFFFFFFFFFFFF', 16, -10)
SELECT conv('FFFFFFFFFFFFFFFFF', 16, 10)
SELECT sqrt('16'), round('2.55', 1), abs('-3.5')
SELECT round(1234.5678, -2), round(CAST(NULL AS DOUBLE), 2), round(NULL), ceil(NULL), abs(NULL), sqrt(NULL)
SELECT ceil('2.1'), floor('-2.1'), 5 % 2.5, 5.5 DIV 2, pmod(-7.5, 2)
SELECT zeroifnull(NULL), nullifzero(0), zeroifnull(2.5), nullifzero(3)
SELECT log(2, 8), log(1, 8), pow(0, 0), pow(-8, 1 / 3), exp(710)
