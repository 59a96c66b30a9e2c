// Usage: reference FUNCTION BITS. Reads (x, y, result) triples of doubles, and prints the worst error in units in the
// last place of a float with that many bits, then its x and y. The reference is the C library's `long double`.
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "long double must be wider than double");

static long double rsqrtl_(long double x) { return 1 / sqrtl(x); }
static long double log_base(long double x, long double base) { return logl(x) / logl(base); }

static const struct {
    const char *name;
    long double (*unary)(long double);
    long double (*binary)(long double, long double);
} functions[] = {
    {"rsqrt", rsqrtl_}, {"cbrt", cbrtl},      {"exp", expl},        {"exp2", exp2l},      {"exp_m1", expm1l},
    {"ln", logl},       {"log2", log2l},      {"log10", log10l},    {"ln_1p", log1pl},    {"sin", sinl},
    {"cos", cosl},      {"tan", tanl},        {"asin", asinl},      {"acos", acosl},      {"atan", atanl},
    {"sinh", sinhl},    {"cosh", coshl},      {"tanh", tanhl},      {"asinh", asinhl},    {"acosh", acoshl},
    {"atanh", atanhl},  {"error_function", erfl},
    {"powf", 0, powl},  {"hypot", 0, hypotl}, {"atan2", 0, atan2l}, {"log", 0, log_base},
};

static double error(long double exact, long double result, int bits) {
    int max_exponent = bits == 24 ? FLT_MAX_EXP : DBL_MAX_EXP, min_exponent = bits == 24 ? FLT_MIN_EXP : DBL_MIN_EXP;
    if (isnan(exact) || isnan(result))
        return isnan(exact) && isnan(result) ? 0 : INFINITY;
    if (!signbit(exact) != !signbit(result))
        return INFINITY;
    // Infinity counts as the first power of two that overflows.
    long double overflow = ldexpl(1, max_exponent);
    exact = fminl(fabsl(exact), overflow);
    result = fminl(fabsl(result), overflow);
    int exponent = exact == 0 ? min_exponent : ilogbl(exact) + 1;
    return ldexpl(fabsl(result - exact), bits - (exponent < min_exponent ? min_exponent : exponent));
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 3 && i < sizeof functions / sizeof *functions; i++) {
        if (strcmp(functions[i].name, argv[1]))
            continue;
        int bits = atoi(argv[2]);
        double in[3], worst = -1, x = 0, y = 0;
        while (fread(in, sizeof in, 1, stdin)) {
            long double exact = functions[i].unary ? functions[i].unary(in[0]) : functions[i].binary(in[0], in[1]);
            double found = error(exact, in[2], bits);
            if (found > worst)
                worst = found, x = in[0], y = in[1];
        }
        printf("%.3f at %.17g, %.17g", worst, x, y);
        return worst < 0;
    }
    return 1;
}
