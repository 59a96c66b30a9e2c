//! The forms that generated code takes. None can panic, and each has one result that Rust defines.
//!
//! In a form, `T` is the type wanted, `S` and `U` are the signed and unsigned types of its width, and
//! `I`, `F` and `N` are an integer type, a float type and either, drawn once for the form.
//!
//! | Hole | Becomes |
//! |---|---|
//! | `«T»`, `«u32»`, `«bool»` | an expression of that type |
//! | `«=T»` | a constant of that type |
//! | `«:T»` | the type's name |
//! | `«#8»`, `«#T»` | a number below 8, or below the type's width |
//! | `«@8»` | an index below 8 |
//! | `«?8»` | an index that is often below 8, and may be any `usize` |
//! | `«~0»` | a number near the first of the integers that indices are made from |
//! | `«a;b»` | one of the texts |

pub(crate) mod collectives;
pub(crate) mod memory;
pub(crate) mod methods;

pub(crate) const ANY_NUMBER: &[&str] = &[
    "(«N» as «:T»)",
    "(«N» as «:T»)",
    "(if «bool» { «T» } else { «T» })",
    "(match «u32» % 6 { 0 => «=T», 1 => «=T», 2 => «=T», 3 => «=T», 4 => «=T», _ => «T» })",
    "[«=T», «=T», «=T», «=T», «=T»][«u32» as usize % 5]",
    "[«T», «T», «T», «T»][«u8» as usize % 4]",
];

pub(crate) const INTEGER: &[&str] = &[
    "«T».wrapping_«add;sub;mul»(«T»)",
    "«T».wrapping_«add;sub;mul»(«T»)",
    "«T».wrapping_«add;sub;mul»(«=T»)",
    "(«T» «&;|;^;& !;| !;^ !» «T»)",
    "(«T» «&;|;^» «=T»)",
    "(!«T»)",
    "«T».«wrapping_neg;swap_bytes;reverse_bits»()",
    "«T».«min;max»(«T»)",
    "«T».«min;max»(«T»).«min;max»(«T»)",
    "«T».max(«=T»).min(«=T»)",
    "«T».saturating_«add;sub;mul»(«T»)",
    "«T».checked_«add;sub;mul»(«T»).unwrap_or(«T»)",
    "«T».checked_«div;rem;div;rem;div_euclid;rem_euclid»(«T»).unwrap_or(«=T»)",
    "«T».checked_«div;rem»(«=T»).unwrap_or(«=T»)",
    "«T».«wrapping_shl;wrapping_shr;rotate_left;rotate_right;unbounded_shl;unbounded_shr»(«u32»)",
    "«T».«wrapping_shl;wrapping_shr;rotate_left»(«#T»)",
    "(«T».«count_ones;count_zeros;leading_zeros;trailing_zeros;leading_ones;trailing_ones»() as «:T»)",
    "(«T».abs_diff(«T») as «:T»)",
    "(«S».«wrapping_abs;saturating_abs;signum;saturating_neg»() as «:T»)",
    "«T».midpoint(«T»)",
    "«T».wrapping_pow(«u32» % 5)",
    "(«T».cmp(&«T») as «:T»)",
    "(«bool» as «:T»)",
    "(«F».bits() as «:T»)",
    // These become the fused instructions: multiply-add, add3, shift-add, bit fields and carries.
    "«T».wrapping_«mul;add»(«T»).wrapping_add(«T»)",
    "(«I» as «:T»).wrapping_mul(«I» as «:T»).wrapping_add(«T»)",
    "((«i32» >> 8) as «:T»).wrapping_mul((«i32» >> 8) as «:T»).wrapping_add(«T»)",
    "((«u32» >> 8) as «:T»).wrapping_mul((«u32» >> 8) as «:T»)",
    "(((«T» as «u;i»128).wrapping_mul(«T» as _) >> (<«:T»>::BITS % 128)) as «:T»)",
    "(«T» << «#T»).wrapping_add(«T»)",
    "(«T».wrapping_add(«T») << «#T»)",
    "((«T» «<<;>>» «#T») «|;&» «T»)",
    "((«T» << «#T») >> «#T»)",
    "((«T» «&;|;^» «T») «|;^» «T»)",
    "{ let mask = «T»; («T» & mask) | («T» & !mask) }",
    "(«T».wrapping_shr(«u32») & (1 as «:T»).wrapping_shl(«u32»).wrapping_sub(1))",
    "{ let (sum, carry) = «T».overflowing_«add;sub;mul»(«T»); sum.wrapping_«add;sub»(carry as «:T») }",
    "({ let (a, b) = («u32».to_le_bytes(), «u32».to_le_bytes()); \
       u32::from_le_bytes([«a;b»[«#4»], «a;b»[«#4»], «a;b»[«#4»], «a;b»[«#4»]]) } as «:T»)",
    "((((«u16» as u32) << 16) | «u16» as u32) as «:T»)",
    "(«u32».to_le_bytes().iter().zip(«u32».to_le_bytes()) \
       .fold(«u32», |sum, (a, b)| sum.wrapping_add(*a «as i8;» as u32 & 0xffff).wrapping_add(a.abs_diff(b) as u32)) as «:T»)",
    "(«u32».to_le_bytes().iter().zip(«u32».to_le_bytes()) \
       .fold(«i32», |sum, (a, b)| sum.wrapping_add(*a «as i8;» as i32 * b «as i8;» as i32)) as «:T»)",
];

pub(crate) const FLOAT: &[&str] = &[
    "(«T» «+;-;*» «T»)",
    "(«T» «+;-;*» «T»)",
    "(«T» «+;-;*;/» «=T»)",
    "(«-;»«T»«.abs();» «+;*» «-;»«T»«.abs();»)",
    "(«T» / «T»)",
    "(«=T» / «T»)",
    "(«T» * «T» + «T»)",
    "«T».mul_add(«-;»«T», «-;»«T»)",
    "«T».mul_add(«=T», «T»)",
    "«T».mul_add(«T», «=T»)",
    "(-«T»)",
    "«T».«abs;abs().sqrt;sqrt;recip;signum»()",
    "«T».«floor;ceil;trunc;round;round_ties_even;fract»()",
    // Rust lets `min` and `max` return either zero, and adding zero hides which.
    "(«T».«min;max»(«T») + 0.0)",
    "(«T».«min;max»(«T»).«min;max»(«T») + 0.0)",
    "(«T».max(«0.0;-1.0»).min(«1.0;4.0») + 0.0)",
    "«T».clamp(«0.0;-2.0», «1.0;255.0»)",
    "«T».copysign(«T».quiet())",
    "«:T»::from_bits(«U»)",
    "(«I» as «:T» * «0.25;0.1;1.0»)",
    "((«u32» >> «0;8;16;24») as u8 as «:T»)",
];

/// Forms that expand to long loops.
pub(crate) const RARE_FLOAT: &[&str] = &["(«T» % «T»)"];

pub(crate) const BOOL: &[&str] = &[
    "(«N» «<;<=;==;!=;>=;>» «N»)",
    "(«N» «<;<=;==;!=;>=;>» «N»)",
    "(«N» «<;<=;==;!=;>=;>» «=N»)",
    "(«I» & «1;2;3;4;64» «==;!=» 0)",
    "(«I».wrapping_shr(«u32») & 1 != 0)",
    "(«bool» «&&;||;&;|;^;==» «bool»)",
    "(!«bool»)",
    "«F».is_«nan;finite;infinite;normal;subnormal»()",
    "«I».overflowing_«add;sub;mul»(«I»).1",
    "«F».partial_cmp(&«F»).is_«some;none»()",
];

/// Statements on the private array `a`, whose elements are of type `T`.
pub(crate) const ARRAY: &[&str] = &[
    "{ let i = «u32» as usize % a.len(); a[i] = «T»; }",
    "{ let i = «u8» as usize % a.len(); a[i] = «T»; }",
    "{ let i = «u32» as usize % a.len(); let j = «u16» as usize % a.len(); a.swap(i, j); }",
    "{ let n = «u32» as usize % a.len(); a[«..n;n..»].reverse(); }",
    "{ let n = «u32» as usize % a.len(); let value = «T»; a[«..n;n..»].fill(value); }",
    "{ let n = «u32» as usize % a.len(); let end = a.len() - n; a.copy_within(«n.., 0;..end, n»); }",
    "{ let value = «T»; if let Some(slot) = a.get_mut(«u8» as usize % 32) { *slot = value; } }",
    "for i in 1..a.len() { let mut j = i; while j > 0 && a[j - 1] > a[j] { a.swap(j - 1, j); j -= 1; } }",
];
