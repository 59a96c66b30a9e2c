//! Scenarios and conformance suites, one body for every platform.
