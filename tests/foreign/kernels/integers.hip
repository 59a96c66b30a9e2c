// Integers of 8 to 128 bits, bit fields, packed integers and dot products.
#include "case.h"

#define add_sat __builtin_elementwise_add_sat
#define sub_sat __builtin_elementwise_sub_sat

template <class U, class S> INLINE void arithmetic(Thread& t) {
    auto [a, b, c] = t.inputs<U>();
    constexpr u32 width = 8 * sizeof(U);
    u32 n = b % width;
    PUT(U(a + b), U(a - b), U(a * b + c), U(a + b + c), U((a ^ b) + c), U(a & b | c), U(~(a ^ b)), U(a & ~c | b & c));
    PUT(U(a << n), U(a >> n), S(S(a) >> n), U(a << n | c >> 1 >> (width - 1 - n)), U((a << 3) + b), U(a + b << 5));
    PUT(min(a, b), max(S(a), S(b)), max(max(a, b), c), min(min(S(a), S(b)), S(c)), clamp<S>(a, -7, 100), max(min(a, b), c));
    PUT(a < b, S(a) <= S(b), a == c, S(a) > -3, a >= 200, S(a) < 0 ? U(-a) : a, U(max(a, b) - min(a, b)));
    PUT(add_sat(a, b), sub_sat(a, b), add_sat(S(a), S(b)), sub_sat(S(a), S(b)));
    PUT(__builtin_popcountg(a), __builtin_clzg(a, -1), __builtin_ctzg(a, (i32)width));
    U unsigned_product;
    S signed_sum;
    PUT(__builtin_mul_overflow(a, b, &unsigned_product), __builtin_add_overflow(S(a), S(b), &signed_sum));
}

EACH(arithmetic_8) { arithmetic<u8, i8>(t); }
EACH(arithmetic_16) { arithmetic<u16, i16>(t); }
EACH(arithmetic_32) { arithmetic<u32, i32>(t); }
EACH(arithmetic_64) { arithmetic<u64, i64>(t); }
EACH(arithmetic_128) { arithmetic<u128, i128>(t); }

template <class U, class S> INLINE void division(Thread& t) {
    auto [a, b, c] = t.inputs<U>();
    U divisor = b ? b : 1;
    S signed_divisor = S(divisor) == -1 ? -5 : divisor;
    PUT(U(a / divisor), U(a % divisor), S(S(a) / signed_divisor), S(S(a) % signed_divisor), U(c / 7), S(S(c) % -10));
}

EACH(division_narrow) { division<u8, i8>(t), division<u16, i16>(t), division<u32, i32>(t); }
EACH(division_64) { division<u64, i64>(t); }
WAVEWISE(division_128) {
    auto [a, b, c] = t.inputs<u128>();
    PUT(a / (b >> c % 128 | 1), i128(c) % i128(b | 1) / 4);
}

EACH(wide_products) {
    auto [a, b, c] = t.inputs<u32>();
    auto [x, y, z] = t.inputs<u64>();
    i32 a24 = i32(a << 8) >> 8, b24 = i32(b << 8) >> 8;
    PUT(u64(a) * b + x, i64(i32(a)) * i32(b) + i64(y), u32(u64(a) * b >> 32), i32(i64(i32(a)) * i32(b) >> 32));
    PUT(a24 * b24 + c, i64(a24) * b24, u64(a >> 8) * (b >> 8), (a & 0xffffff) * (c & 0xffffff) + b);
    PUT(u128(x) * y + z, i128(i64(x)) * i64(y), u16(a) * u32(u16(b)) + c, i16(a >> 16) * i16(c) + b);
}

EACH(carry_chains) {
    auto [a, b, c] = t.inputs<u32>();
    u32 carry = c & 1, borrow = c >> 31;
    UNROLLED(limb, 3) {
        u32 x = t.input<u32>(limb), y = t.input<u32>(2 - limb) + limb;
        PUT(__builtin_addc(x, y, carry, &carry), __builtin_subc(x, y, borrow, &borrow));
    }
    PUT(carry, borrow, a + b + (a < c), a - (b > c));
}

INLINE u32 low_bits(u32 value, u32 count) { return value & (1u << count) - 1; }

INLINE u32 permuted_bytes(u32 high, u32 low, u32 selectors) {
    u64 source = u64(high) << 32 | low;
    u32 result = 0;
    FOR(k, 4) {
        u8 choice = selectors >> 8 * k;
        u8 byte = choice < 8 ? source >> 8 * choice : choice < 12 ? -(source >> 16 * (choice - 8) + 15 & 1) : -(choice > 12);
        result |= byte << 8 * k;
    }
    return result;
}

EACH(bit_fields) {
    auto [a, b, c] = t.inputs<u32>();
    u64 x = t.input<u64>(0), pair = u64(a) << 32 | b;
    u32 offset = b % 16, width = c % 16 + 1;
    PUT(GPU(__builtin_amdgcn_ubfe(a, offset, width), low_bits(a >> offset, width)));
    PUT(GPU((i32)__builtin_amdgcn_sbfe(a, offset, width), i32(a << 32 - offset - width) >> 32 - width));
    PUT(GPU(__builtin_amdgcn_alignbit(a, b, c), u32(pair >> c % 32)));
    PUT(GPU(__builtin_amdgcn_alignbyte(a, b, c % 4), u32(pair >> c % 4 * 8)));
    PUT(GPU(__builtin_amdgcn_perm(a, b, t.in.noise[t.i] & 0x1f0f0f0f), permuted_bytes(a, b, t.in.noise[t.i] & 0x1f0f0f0f)));
    PUT(__builtin_bitreverse32(a), __builtin_bitreverse64(x), __builtin_bswap32(a), __builtin_bswap64(x), __builtin_bswap16(a));
    PUT(low_bits(~0u, b % 32) << c % 32, a | 1u << b % 32, a & ~(1u << c % 32), x >> b % 64 & 1, i64(x << 9) >> 40);
    PUT(__builtin_clrsb(a), __builtin_ffsl(x), __builtin_parity(a), __builtin_rotateleft64(x, b), __builtin_rotateright16(a, b));
}

template <class T> INLINE u32 differences(u32 a, u32 b, bool skip_zeros = false) {
    u32 sum = 0;
    FOR(k, 4 / sizeof(T)) {
        T x = a >> 8 * sizeof(T) * k, y = b >> 8 * sizeof(T) * k;
        sum += skip_zeros && y == 0 ? 0 : max(x, y) - min(x, y);
    }
    return sum;
}

INLINE u32 averages(u32 a, u32 b, u32 round) {
    u32 result = 0;
    FOR(k, 4) result |= (u8(a >> 8 * k) + u8(b >> 8 * k) + (round >> 8 * k & 1)) / 2 << 8 * k;
    return result;
}

WAVEWISE(pixel_operations) {
    auto [a, b, c] = t.inputs<u32>();
    PUT(GPU(__builtin_amdgcn_sad_u8(a, b, c), differences<u8>(a, b) + c));
    PUT(GPU(__builtin_amdgcn_sad_hi_u8(a, b, c), (differences<u8>(a, b) << 16) + c));
    PUT(GPU(__builtin_amdgcn_sad_u16(a, b, c), differences<u16>(a, b) + c));
    PUT(GPU(__builtin_amdgcn_msad_u8(a, b, c), differences<u8>(a, b, true) + c));
    PUT(GPU(__builtin_amdgcn_lerp(a, b, c), averages(a, b, c)), max(a, b) - min(a, b) + c);
}

template <class T, int n> INLINE void packed(Thread& t) {
    using V = Vector<T, n>;
    auto [x, y, z] = t.inputs<u32>();
    V a = bits<V>(x), b = bits<V>(y), c = bits<V>(z), shift = b & T(8 * sizeof(T) - 1);
    auto word = [](V value) { return bits<u32>(value); };
    PUT(word(a + b), word(a - b), word(a * b + c), word(a << shift), word(a >> shift), word(a + T(3)), word(a * T(-77)));
    PUT(word(__builtin_elementwise_min(a, b)), word(__builtin_elementwise_max(a, c)), word(add_sat(a, b)), word(sub_sat(a, b)));
    PUT(word(a < b ? b : c), word(a + V(b.y)), word(V(a.x) * c), word(a - V(T(z >> 3))));
    if constexpr (n == 2) PUT(word(a.yx + b), word(V{a.y, b.x}), word(V{a.x, b.x}), word(V{a.y, b.y} - V{1, 2}));
    else PUT(word(a.wzyx + b.xxzz), a.x * b.w + c.y, a.z > b.y);
}

EACH(packed_shorts) { packed<u16, 2>(t), packed<i16, 2>(t); }
WAVEWISE(packed_bytes) { packed<u8, 4>(t), packed<i8, 4>(t); }

INLINE i64 dot(u32 a, bool a_signed, u32 b, bool b_signed, u32 width) {
    auto field = [&](u32 word, u32 k, bool is_signed) -> i64 {
        return is_signed ? i64(i32(word << width * k) >> 32 - width) : i64(word << width * k >> 32 - width);
    };
    i64 sum = 0;
    FOR(k, 32 / width) sum += field(a, k, a_signed) * field(b, k, b_signed);
    return sum;
}

WAVEWISE(integer_dot_products) {
    auto [a, b, c] = t.inputs<u32>();
    auto saturated = [](i64 sum) { return (i32)clamp<i64>(sum, -0x80000000l, 0x7fffffff); };
    PUT(GPU(__builtin_amdgcn_udot4(a, b, c, false), u32(dot(a, false, b, false, 8) + c)));
    PUT(GPU(__builtin_amdgcn_udot8(a, b, c, true), (u32)min<i64>(dot(a, false, b, false, 4) + c, ~0u)));
    PUT(CDNA(__builtin_amdgcn_sdot4(a, b, c, false), i32(dot(a, true, b, true, 8) + c)));
    PUT(CDNA(__builtin_amdgcn_sdot8(a, b, c, true), saturated(dot(a, true, b, true, 4) + i32(c))));
    PUT(CDNA(__builtin_amdgcn_sdot2(bits<Vector<i16, 2>>(a), bits<Vector<i16, 2>>(b), c, false), i32(dot(a, true, b, true, 16) + c)));
    PUT(RDNA3(__builtin_amdgcn_sudot4(true, a, false, b, c, true), saturated(dot(a, true, b, false, 8) + i32(c))));
    PUT(RDNA3(__builtin_amdgcn_sudot8(false, a, true, b, c, false), i32(dot(a, false, b, true, 4) + c)));
}
