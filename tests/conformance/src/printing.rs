use redwave_device::prelude::*;

/// Calls `$print!` with each format, so that the suite can format the same on the CPU.
#[macro_export]
macro_rules! formats {
    ($print:ident, $n:expr, $x:expr) => {{
        let (n, x): (i64, f64) = ($n, $x);
        $print!("");
        $print!("no values, {{braces}} and ünïcödé");
        $print!(
            "{} {} {} {} {}",
            n as u8,
            n as u16,
            n as u32,
            n as u64,
            n as usize
        );
        $print!("{} {} {} {} {}", n as i8, n as i16, n as i32, n, n as isize);
        $print!(
            "{:x} {:#X} {:#010b} {:o} {:+} {:e}",
            n as i8,
            n as i32,
            n as u8,
            n as i16,
            n,
            n as u16
        );
        $print!("[{0:6}] [{0:<6}] [{0:*^7}] [{0:06}] [{0:#06x?}]", n as i8);
        $print!("{x} {x:?} {x:.3} {x:e} {x:+012.2E} {x:>12.1}");
        $print!("{0} {0:?} {0:9.2}", x as f32);
        $print!(
            "{} {:.1}",
            redwave_device::f16::from_f32(x as f32),
            redwave_device::bf16::from_f32(x as f32)
        );
        $print!(
            "{1} {0:?} {0:>3} {named:6}|",
            char::from(n as u8),
            &n,
            named = n < 0
        );
        $print!("{n}{n}{n}{n}{n}{n}{n}{n}{n}{n}{n}{n}{n}{n}{x}");
    }};
}

#[kernel]
pub fn print_formats(n: i64, x: f64) {
    formats!(println, n, x);
}

#[kernel]
pub fn print_indices(then_panic: bool) {
    println!("{}", thread::global_index());
    assert!(!then_panic);
}
