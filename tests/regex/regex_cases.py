#!/usr/bin/env python3
"""Draw regular expressions, and have Java 17 answer them. As a program, it rewrites expected.jsonl."""

import base64
import json
import random
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
RECORDED = HERE / "expected.jsonl"
Case = dict[str, Any]

LETTERS = "aaabbbcABkKsSiI019_éÉßſıİ\u212aσςΣǅжЖ广あ٣\u0301\u093f"
OTHERS = "  \t\n\n\r\r\x0b\x1c\x85\xa0\u2028\u200d\u3000-.,&]}#"
ESCAPES = r"""
    \t \n \r \f \e \a \. \- \\ \[ \] \& \# \é \012 \0141 \0400 \07 \x41 \xe9 \x{3c3} \u00c9 \u2028 \cJ \Qa.\E \Q-]\E
    \Q\E \x{1F600} \uD83D\uDE00
""".split()
SHORTHANDS = r"\d \D \s \S \w \W \h \H \v \V \pL \PL".split()
PROPERTIES = """
    Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space L Lu Ll Lt LC LD L1 Lo M Mn N Nd P
    Pd Z Zs C Cc S all IsL IsLu gc=Ll IsHan IsLatin IsGreek Isgreek IsCommon IsInherited IsHira sc=Cyrillic script=Han
    IsAlphabetic IsAssigned IsControl IsHex_Digit IsIdeographic IsJoin_Control IsLetter IsLowercase IsUppercase
    IsTitlecase IsPunctuation IsWhite_Space IsWord IsNoncharacter_Code_Point IsAlpha IsAlnum IsBlank IsCntrl IsDigit
    IsGraph IsLower IsPrint IsPunct IsSpace IsUpper IsXDigit javaLowerCase javaUpperCase javaTitleCase javaWhitespace
    javaLetter javaDigit javaLetterOrDigit javaAlphabetic javaDefined javaISOControl javaIdeographic javaSpaceChar
    InBasicLatin InGreek InLatin-1Supplement InCombiningDiacriticalMarks InCyrillic InHebrew InArabic InDevanagari
    InThai InHiragana InKatakana InCJKUnifiedIdeographs InHangulSyllables InEmoticons blk=Basic_Latin
""".split()
ANCHORS = r"^ ^ $ $ \b \b \B \A \z \Z \G".split()
RANGES = r"a-c A-Z a-z 0-9 J-l à-ÿ α-ω А-Я !-/ \x00-\x1f \u0100-\u017f \w-. a- -".split()
QUANTIFIERS = "? * + ? * + {2} {0,2} {1,} {1,2} {0}".split()
FLAGS = "i i i iu iu m m s d md x U U iU -i i-u -U".split()
# Patterns as people write them, none of which may be refused.
WRITTEN = r"""
    (?U)a+ (?U)\w+ (?U)\bé (?i)é (?iu)é (?i)k+s (?i)(.)\1 (?iu)(.)\1 (?i)\b(\w+)\s+\1\b \b \B \bé\w*\b ^[\w-.]+$
    \p{IsHan}+ \0141 [a-z&&[^b]] [a-c[0-9]] [^a[b]] [^a-c&&b] [\p{L}&&[^\p{Lu}]]+ [[:alpha:]] []a] [^]a] [^\W_]+
    [\s\S]+ .+ (?s).+ (?m)^ (?m)$ $ \Z (?d)$ (?m)^.*$ \R \R+ \R\n (?<=\G..) \Ga (?<=^|,)\w (?<![a-z])b ^(?!(a|b)).*
    (?=(\w+)) (?<n>a)\k<n> (a)|b (?:aa|a)x*a\b (a|)x*a (?>.*|.)\w+ (?:a|aa){2}+$ (a)*+b (\R){1,2}\n \s{0,2}\G (a*)*
    (\w*,?){2} a*? a++a (?>a|ab)b \s*,\s* \Qa.b (?x)a#b (a)\11 \p{InCombiningDiacriticalMarks}+
    [\uD83D\uDE00-\uD83D\uDE4F]
""".split()
WRITTEN_SUBJECTS = ["", "aaa", "a-b.c", "éÉ café été", "广东 ks \u212aſ Ks", "a,b , c,,", "a\r\nb\u2028c\x85\n", "ab\r\n",
                    "The the e\u0301a _\u0301 aa1:]"]


class Draw:
    """One pattern. Java can keep what a group captured on a path that it gave up, so no group stands where it would."""

    def __init__(self, generator: random.Random):
        self.pick, self.chance, self.groups = generator.choice, generator.random, 0
        self.is_dense = self.chance() < 0.35  # few letters, so that matches overlap and backtrack

    def character(self) -> str:
        if self.is_dense:
            return self.pick("aabbc")
        return self.pick(self.pick([LETTERS, LETTERS, "ab", OTHERS.replace("#", ""), ESCAPES]))

    def named_set(self) -> str:
        return self.pick(SHORTHANDS) if self.chance() < 0.6 else f"\\{self.pick('ppP')}{{{self.pick(PROPERTIES)}}}"

    def members(self, depth: int) -> str:
        makers: list[Callable[[], str]] = [self.character, self.character, self.named_set, lambda: self.pick(RANGES)]
        makers += [lambda: self.bracketed(depth - 1)] * (depth > 0)
        return "".join(self.pick(makers)() for _ in range(self.pick([1, 2, 3])))

    def bracketed(self, depth: int) -> str:
        operands = "&&".join(self.members(depth) for _ in range(self.pick([1, 1, 1, 1, 2, 2, 3])))
        return f"[{self.pick(['', '', '^'])}{operands}]"

    def group(self, depth: int, may_capture: bool, quantifier: str) -> str:
        start = self.pick(["", "", "", "?<>", "?:", "?:", "?>", "?=", "?!", "?<=", "?<!", f"?{self.pick(FLAGS)}:"])
        possessive = len(quantifier) > 1 and quantifier.endswith("+")
        if start in ("", "?<>"):
            captures = may_capture and not possessive
            self.groups += captures
            start = start.replace("<>", f"<g{self.groups}>") if captures else "?:"
        is_plain = start[-1:] not in ("=", "!") and start != "?>" and quantifier in ("", "?", "??")
        return f"({start}{self.alternatives(depth - 1, may_capture and is_plain)})"

    def atom(self, depth: int, may_capture: bool) -> str:
        quantifier = self.pick(QUANTIFIERS) + self.pick(["", "", "", "?", "+"]) if self.chance() < 0.3 else ""
        kind = self.chance()
        if kind < 0.2 and depth > 0:
            return self.group(depth, may_capture, quantifier) + quantifier
        if kind < 0.3:
            return self.pick(ANCHORS) if self.chance() < 0.85 else f"(?{self.pick(FLAGS)})"
        if kind < 0.35 and self.groups:
            return self.pick(["\\1", "\\k<g1>", f"\\{self.groups}"]) + quantifier
        if self.chance() < (0.8 if self.is_dense else 0.5):
            return self.character() + quantifier
        sets = ["[ab]"] if self.is_dense else [self.named_set(), self.bracketed(1), self.pick([".", ".", "\\R"])]
        return self.pick(sets) + quantifier

    def alternatives(self, depth: int, may_capture: bool) -> str:
        lengths = [self.pick([1, 1, 1, 2, 2, 3, 0 if depth < 2 else 4]) for _ in range(self.pick([1, 1, 1, 2]))]
        return "|".join("".join(self.atom(depth, may_capture) for _ in range(length)) for length in lengths)


def draw_case(generator: random.Random) -> Case:
    draw = Draw(generator)
    pattern = (f"(?{draw.pick(FLAGS)})" if draw.chance() < 0.5 else "") + draw.alternatives(2, True)
    if draw.chance() < 0.1:  # a slip of the pen
        at = generator.randrange(len(pattern) + 1)
        pattern = pattern[:at] + draw.pick("[]{}^-&\\?*+ #1") + pattern[at:]
        draw.groups = 0
    alphabets = [LETTERS + OTHERS, LETTERS + OTHERS, "aab", "ab \r\n", pattern + pattern.swapcase() + "a"]
    alphabets = ["ab", "aab", "abb", "abc", "abc "] if draw.is_dense else alphabets
    subjects = ["".join(generator.choices(letters, k=generator.randrange(14))) for letters in alphabets]
    groups = "".join(f"|${group + 1}" for group in range(draw.groups))
    return {"pattern": pattern or "a", "replacement": f"<$0{groups}>", "subjects": subjects}


def answered(cases: list[Case]) -> list[Case]:
    """Adds Java's `answers`, one for each subject, or its `error`."""
    lines = [
        b",".join(base64.b64encode(text.encode()) for text in [case["pattern"], case["replacement"], *case["subjects"]])
        for case in cases
    ]
    java = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", str(HERE / "Answers.java")]
    output = subprocess.run(java, input=b"\n".join(lines), stdout=subprocess.PIPE, check=True).stdout.decode()
    return [
        case | {"error": line[1:]}
        if line.startswith("!")
        else case | {"answers": [base64.b64decode(field).decode() for field in line.split(",")]}
        for case, line in zip(cases, output.splitlines(), strict=True)
    ]


def drawn(seed: int, count: int) -> list[Case]:
    generator = random.Random(seed)
    return [draw_case(generator) for _ in range(count)]


if __name__ == "__main__":
    written = [{"pattern": pattern, "replacement": "<$0>", "subjects": WRITTEN_SUBJECTS} for pattern in WRITTEN]
    records = answered(written + drawn(0, 400))
    RECORDED.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
