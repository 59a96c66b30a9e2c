//! The procedural macros of redwave-device.
