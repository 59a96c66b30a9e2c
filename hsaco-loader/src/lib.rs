//! Read, validate, select and write AMD GPU code objects and offload bundles.
