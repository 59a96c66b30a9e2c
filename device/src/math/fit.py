#!/usr/bin/env python3
"""Writes coefficients.rs. Needs mpmath and rustfmt."""

import subprocess
from pathlib import Path

from mpmath import asin, atan, cos, erf, erfc, exp, expm1, lu_solve, log, matrix, mp, mpf, pi, sin, sinh, sqrt, tan, tanh
from mpmath import atanh, fdot

mp.dps = 90
NODES = 100


def rounded(value, bits):
    with mp.workprec(bits):
        return +value


def fit(low, high, target, weight, bits, tolerance):
    """The shortest polynomial whose weighted error is below `tolerance` units of 2^-bits."""
    xs = [(mpf(low) + high) / 2 + (mpf(high) - low) / 2 * cos(pi * (i + 0.5) / NODES) for i in range(NODES)]
    ys, ws = [target(x) for x in xs], [abs(weight(x)) for x in xs]
    powers = [[x**k for x in xs] for k in range(60)]

    def solve(terms, emphasis, round_each):
        scale = [e * w * w for e, w in zip(emphasis, ws)]
        moments = [fdot(scale, powers[k]) for k in range(2 * terms)]
        scaled = [s * y for s, y in zip(scale, ys)]
        right = [fdot(scaled, powers[k]) for k in range(terms)]
        fixed = []
        while len(fixed) < terms:
            free = range(len(fixed), terms)
            found = lu_solve(
                matrix([[moments[i + j] for j in free] for i in free]),
                matrix([right[i] - fdot(fixed, moments[i : i + len(fixed)]) for i in free]),
            )
            # Rounding one coefficient at a time lets the later ones make up for it.
            fixed += [rounded(found[0], bits)] if round_each else list(found)
        return fixed, [abs(mp.polyval(fixed[::-1], x) - y) * w * 2**bits for x, y, w in zip(xs, ys, ws)]

    for terms in range(2, 30):
        emphasis = [1] * NODES
        _, errors = solve(terms, emphasis, False)
        if max(errors) > 4 * tolerance:
            continue
        for _ in range(8):  # Lawson's iteration takes least squares towards minimax.
            emphasis = [e * error / max(errors) for e, error in zip(emphasis, errors)]
            _, errors = solve(terms, emphasis, False)
        if max(errors) < tolerance:
            return solve(terms, emphasis, True)[0]
    raise ValueError("no fit")


def odd(function, high, tolerance):
    """P such that function(x) = x + x^3 P(x^2) up to `high`."""
    return (0, high**2, lambda z: (function(sqrt(z)) / sqrt(z) - 1) / z, lambda z: z * sqrt(z) / function(sqrt(z)), tolerance)


def polynomials(bits):
    exp_tail = lambda r: (expm1(r) - r) / r**2
    return [
        ("EXP", "e^r = 1 + r + r² P(r)", -0.3467, 0.3467, exp_tail, lambda r: r * r / exp(r), 0.1),
        ("EXP_M1", "e^r - 1 = r + r² P(r)", -0.3467, 0.3467, exp_tail, lambda r: r * r / expm1(r), 0.1),
        ("EXP2", "2^r = 1 + r P(r)", -0.5, 0.5, lambda r: (2**r - 1) / r, lambda r: r / 2**r, 0.1),
        ("LN", "ln(1 + f) = f + f² P(f)", -0.293, 0.4143, lambda f: (log(1 + f) - f) / f**2, lambda f: f * f / log(1 + f), 0.12),
        ("LN_WIDE", "2 atanh(s) = 2s + 2s³/3 + s⁵ P(s²)", 0, 0.02945,
         lambda z: (2 * atanh(sqrt(z)) / sqrt(z) - 2 - 2 * z / 3) / z**2, lambda z: z * z / 2, 0.0002),
        ("SIN", "sin(r) = r + r³ P(r²)", *odd(sin, 0.79, 0.1)),
        ("COS", "cos(r) = 1 + r² P(r²)", 0, 0.79**2, lambda z: (cos(sqrt(z)) - 1) / z, lambda z: z / cos(sqrt(z)), 0.1),
        ("TAN", "tan(r) = r + r³ P(r²)", *odd(tan, 0.79, 0.15)),
        ("ASIN", "asin(x) = x + x³ P(x²)", *odd(asin, 0.5, 0.15)),
        ("ATAN", "atan(x) = x + x³ P(x²)", *odd(atan, 1, 0.3)),
        ("SINH", "sinh(x) = x + x³ P(x²)", *odd(sinh, 1, 0.15)),
        ("TANH", "tanh(x) = x + x³ P(x²)", *odd(tanh, 0.625, 0.15)),
        ("ERF", "erf(x) = x + x P(x²)", 0, 1, lambda z: erf(sqrt(z)) / sqrt(z) - 1, lambda z: sqrt(z) / erf(sqrt(z)), 0.15),
        ("LN_ERFC", "ln(1 - erf(1 + t)) = P(t)", 0, 3 if bits == 24 else 5, lambda t: log(erfc(1 + t)), lambda t: erfc(1 + t), 0.1),
        ("INVERSE_CBRT", "1 / cbrt(m) = P(m), to 9 bits", 1, 8, lambda m: m ** (-mpf(1) / 3), lambda m: m ** (mpf(1) / 3), 2 ** (bits - 9)),
    ]


CONSTANTS = [
    ("LN_2", "ln(2)", log(2), 2),
    ("LOG2_E", "log2(e)", 1 / log(2), 2),
    ("LOG10_E", "log10(e)", 1 / log(10), 2),
    ("LOG10_2", "log10(2)", log(2) / log(10), 2),
    ("TWO_THIRDS", "2/3", mpf(2) / 3, 2),
    ("HALF_PI", "π/2", pi / 2, 3),
]


def literals(values, bits):
    def shortest(value):
        texts = (f"{float(value):.{digits}e}" for digits in range(17))
        return next(text for text in texts if rounded(mpf(text), bits) == value).replace("e+", "e")

    return "[" + ", ".join(map(shortest, values)) + "]"


def parts(value, count, bits):
    found = []
    for _ in range(count):
        found.append(rounded(value - sum(found), bits))
    return found


text = """//! Written by `fit.py`. A polynomial starts with its constant term, and a constant is the sum of its parts.

#![expect(clippy::approx_constant, reason = "the first part of a constant is its nearest float")]

pub(super) trait Coefficients: Sized + 'static {
"""
text += "".join(f"/// {doc}\nconst {name}: [Self; {count}];\n" for name, doc, _, count in CONSTANTS)
text += "".join(f"/// {doc}\nconst {name}: &[Self];\n" for name, doc, *_ in polynomials(24)) + "}\n"
for kind, bits in ("f32", 24), ("f64", 53):
    text += f"\n#[rustfmt::skip]\nimpl Coefficients for {kind} {{\n"
    for name, _, value, count in CONSTANTS:
        text += f"    const {name}: [Self; {count}] = {literals(parts(value, count, bits), bits)};\n"
    for name, _, low, high, target, weight, tolerance in polynomials(bits):
        values = fit(low, high, target, weight, bits, tolerance)
        rows = (literals(values[i : i + 4], bits)[1:-1] for i in range(0, len(values), 4))
        text += f"    const {name}: &[Self] = &[\n" + "".join(f"        {row},\n" for row in rows) + "    ];\n"
    text += "}\n"
with mp.workprec(1400):
    digits = int(2 / pi * 2 ** (64 * 19))
words = ", ".join(f"0x{digits >> 64 * i & 2**64 - 1:019_x}" for i in reversed(range(20)))
text += f"\n/// The bits of 2/π, with the binary point after the first word.\npub(super) const TWO_OVER_PI: &[u64; 20] = &[{words}];\n"

path = Path(__file__).with_name("coefficients.rs")
path.write_text(text)
subprocess.run(["rustfmt", "--edition=2024", path], check=True)
