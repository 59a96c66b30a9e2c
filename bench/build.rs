//! Builds the kernel that the launcher and the simulator are measured with.

fn main() {
    redwave_build::embed();
}
