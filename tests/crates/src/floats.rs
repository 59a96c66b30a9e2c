//! Elementary functions and linear algebra.

use nalgebra::{Matrix3, Matrix4, UnitQuaternion, Vector3, Vector4};
use num_complex::Complex;

use crate::Words;

/// Any bits, a moderate number, and a positive one.
macro_rules! operands {
    ($input:expr, $type:ty) => {{
        let [_, _, x, y] = $input.moderate().map(<$type>::from);
        ($input.first::<$type>(), x, y.abs())
    }};
}

pub(crate) fn libm_f32(input: &Words) -> Words {
    let (any, x, positive) = operands!(input, f32);
    Words::of_floats([
        libm::sinf(any),
        libm::expf(x),
        libm::logf(any),
        libm::powf(positive, x),
        libm::atan2f(any, x),
        libm::cbrtf(any),
        libm::erff(x),
        libm::tanhf(x),
        libm::fmodf(any, x),
        libm::fmaf(any, x, positive),
        libm::hypotf(any, x),
        libm::roundf(any),
    ])
}

pub(crate) fn libm_f64(input: &Words) -> Words {
    let (any, x, positive) = operands!(input, f64);
    Words::of_floats([
        libm::cos(any),
        libm::expm1(x),
        libm::log2(any),
        libm::pow(positive, x),
        libm::asin(x / 8.0),
        libm::tgamma(x),
        libm::remainder(any, x),
        libm::sqrt(any),
        libm::scalbn(any, (x * 200.0) as i32),
    ])
}

/// Only arithmetic: for the rest, the host's copy of the crate calls the C library.
pub(crate) fn num_complex_arithmetic(input: &Words) -> Words {
    let [a, b, c, d] = input.moderate();
    let (z, w) = (Complex::new(a, b), Complex::new(c, d));
    let orbit = (0..input.0[63] % 20).fold(z / 8.0, |point, _| point * point + w / 8.0);
    let results = [z * w, z / w, z % w, z.inv(), z.powi(c as i32), orbit];
    Words::of_floats(bytemuck::cast::<_, [f32; 12]>(
        results.map(|z| [z.re, z.im]),
    ))
}

pub(crate) fn glam_transforms(input: &Words) -> Words {
    use glam::{Mat4, Quat, Vec3};

    let [x, y, z, angle, ..] = input.moderate::<4>();
    let axis = Vec3::new(x, y, z).normalize_or(Vec3::X);
    let turn = Quat::from_axis_angle(axis, angle);
    let matrix = Mat4::from_cols_array(&input.moderate()) * Mat4::from_quat(turn);
    Words::of_floats(matrix.inverse().to_cols_array())
}

pub(crate) fn nalgebra_decompositions(input: &Words) -> Words {
    let numbers = input.moderate::<20>().map(f64::from);
    let (a, b) = (
        Matrix4::from_column_slice(&numbers[..16]),
        Vector4::from_column_slice(&numbers[16..]),
    );
    let by_lu = a.lu().solve(&b).unwrap_or_default();
    let gram = a.transpose() * a + Matrix4::identity();
    let by_cholesky = gram
        .cholesky()
        .map(|factors| factors.solve(&b))
        .unwrap_or_default();
    let small = Matrix3::from_column_slice(&numbers[..9]);
    let by_qr = small
        .qr()
        .solve(&b.xyz())
        .unwrap_or_default()
        .push(a.determinant());
    let columns: [[f64; 4]; 3] = [by_lu, by_cholesky, by_qr].map(Into::into);
    Words::of_floats::<12>(bytemuck::cast::<_, [f64; 12]>(columns))
}

pub(crate) fn nalgebra_rotations(input: &Words) -> Words {
    let [a, b, c, x, y, z] = input.moderate();
    let (axis, point) = (Vector3::new(a, b, c), Vector3::new(x, y, z));
    let turn = UnitQuaternion::from_scaled_axis(axis);
    let moved = (turn * turn.nlerp(&UnitQuaternion::identity(), 0.25).inverse()) * point;
    Words::of_floats([
        moved.x,
        moved.y,
        moved.z,
        turn.angle(),
        axis.cross(&point).norm(),
    ])
}
