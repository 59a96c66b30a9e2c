//! HIP's functions over simulated AMD GPUs.
