//! Compiles this crate for the GPU. `REDWAVE_ARCH=gfx1100` limits it to one processor.

fn main() {
    redwave_build::embed();
}
