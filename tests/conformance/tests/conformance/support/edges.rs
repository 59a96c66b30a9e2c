//! The values at which arithmetic goes wrong.

/// Those of both `f32` and `f64`.
pub(crate) const FLOATS: [f64; 32] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    3.0,
    0.1,
    0.499_999_97,
    1.000_000_1,
    255.9,
    -32_769.0,
    8_388_609.0,
    2_147_483_648.0,
    4_294_967_296.0,
    -9.223_372_036_854_776e18,
    1.844_674_407_370_955_2e19,
    1.701_411_834_604_692_3e38,
    1e-45,
    -3e-39,
    f32::MIN_POSITIVE as f64,
    f32::MAX as f64,
    5e-324,
    -1e-310,
    f64::MIN_POSITIVE,
    f64::MAX,
    88.7,
    709.7,
    std::f64::consts::PI,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// Every ordered pair.
pub(crate) fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values
        .iter()
        .flat_map(|&a| values.iter().map(move |&b| [a, b]))
        .collect()
}
