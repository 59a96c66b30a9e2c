use redwave_device::prelude::*;

pub const MESSAGES: u32 = 12;

/// Panics with values in the way numbered `sort`, given `x == [0, 1, 2, 3]`.
pub fn complain(sort: u32, x: &[u32]) {
    let (n, third) = (x.len(), x[1] as f32 / 3.0);
    match sort {
        0 => assert_eq!(x[1], x[2]),
        1 => assert_ne!(third, core::convert::identity(third), "at {n}"),
        2 => assert_eq!(x[0] == 0, x[1] == 0, "they differ"),
        3 => panic!(
            "{} {} {} {} {} {} {n} {}",
            x[3] as u8,
            -(x[1] as i8),
            x[2] as i16 - 9,
            u64::MAX / u64::from(x[3]),
            -(n as isize),
            f64::from(third),
            x[2]
        ),
        4 => panic!(
            "{:#06x} {:b} {:*^7} {:+.2} {:.0} {:e} {:>4X?}",
            x[3],
            n,
            x[2],
            third,
            third,
            third,
            90 + n
        ),
        5 => panic!("{1} {0} {1:?}", char::from(97 + x[1] as u8), &&x[3]),
        6 => panic!("{{{}}} {}", f16::from_f32(third), bf16::from_f32(third)),
        7 => x[1]
            .checked_sub(x[2])
            .ok_or(n)
            .map(drop)
            .expect("too small"),
        8 => unreachable!("{n} is {}", if n < 9 { n } else { 9 }),
        9 => x.iter().for_each(|x| assert!(*x < 2, "{x} is large")),
        10 => deep(x[3], n),
        _ => assert_eq!(x.iter().find(|&&x| x == 2).unwrap_or(&9), &x[3]),
    }
}

fn deep(depth: u32, n: usize) {
    assert!(depth > 0, "{n} at the bottom");
    deep(depth - 1, n * 2);
    assert!(n > 0);
}

#[kernel]
pub fn fail_with_values(sort: u32, x: &[u32]) {
    match sort {
        ..MESSAGES => complain(sort, x),
        MESSAGES => panic!("{:?} and {}", &x[..2], x[3]),
        _ => panic!("{0} {0} {0} {0} {0} {0} {0} {0} {0}", x[3]),
    }
}
