//! A drop-in HIP library that runs AMD GPU code on the CPU.
