use hsaco_loader::{Error, select};

use crate::{BUNDLE, V4, V5, V6, length_of, target};

const IMAGES: [(&[u8], &str); 4] = [
    (V4, "gfx906:xnack-"),
    (V5, "gfx1100"),
    (V6, "gfx1100"),
    (BUNDLE, "gfx1100"),
];

#[test]
fn every_prefix_is_called_truncated() {
    for (image, device) in IMAGES {
        let device = target(device);
        for len in 0..image.len() {
            let result = select(&image[..len], &device);
            assert!(
                matches!(result, Err(Error::Truncated { .. })),
                "{len} bytes: {result:?}"
            );
        }
    }
}

#[test]
fn a_mutated_image_is_refused_or_consistent() {
    let mut rng = fastrand::Rng::with_seed(2);
    for (image, device) in IMAGES {
        let device = target(device);
        let mut refused = 0;
        for _ in 0..3000 {
            let mut image = image.to_vec();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..image.len() - 8);
                match rng.u8(..3) {
                    0 => image[at] ^= 1 << rng.u8(..8),
                    1 => image[at] = rng.u8(..),
                    _ => image[at & !7..][..8].fill(0xff),
                }
            }
            let Ok(object) = select(&image, &device) else {
                refused += 1;
                continue;
            };
            assert_eq!(length_of(object.bytes()), Ok(object.bytes().len()));
            for kernel in object.kernels() {
                assert_eq!(object.code(kernel).len() as u64, kernel.code_size);
                let occupancy = kernel.occupancy(&device, kernel.max_flat_workgroup_size, 0);
                assert!(occupancy.waves_per_simd <= occupancy.max_waves_per_simd);
            }
            if let Ok(Some(signatures)) = object.signatures() {
                assert!(
                    signatures
                        .kernels
                        .iter()
                        .all(|kernel| kernel.argument_bytes() <= 4096)
                );
            }
        }
        assert!((300..2900).contains(&refused), "{refused} refused");
    }
}
