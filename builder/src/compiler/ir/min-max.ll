; rustc writes `min` and `max` as intrinsics that may give NaN for a signalling NaN on most AMD
; processors, where Rust promises the other operand. `minimumnum` alone would do, but LLVM
; loses its meaning when it fuses a `max` and a `min`, so the operands are quieted first.

define float @__redwave_replaces.llvm.minnum.f32(float %a, float %b) {
  %quiet_a = call float @llvm.canonicalize.f32(float %a)
  %quiet_b = call float @llvm.canonicalize.f32(float %b)
  %c = call nsz float @llvm.minimumnum.f32(float %quiet_a, float %quiet_b)
  ret float %c
}

define double @__redwave_replaces.llvm.minnum.f64(double %a, double %b) {
  %quiet_a = call double @llvm.canonicalize.f64(double %a)
  %quiet_b = call double @llvm.canonicalize.f64(double %b)
  %c = call nsz double @llvm.minimumnum.f64(double %quiet_a, double %quiet_b)
  ret double %c
}

define float @__redwave_replaces.llvm.maxnum.f32(float %a, float %b) {
  %quiet_a = call float @llvm.canonicalize.f32(float %a)
  %quiet_b = call float @llvm.canonicalize.f32(float %b)
  %c = call nsz float @llvm.maximumnum.f32(float %quiet_a, float %quiet_b)
  ret float %c
}

define double @__redwave_replaces.llvm.maxnum.f64(double %a, double %b) {
  %quiet_a = call double @llvm.canonicalize.f64(double %a)
  %quiet_b = call double @llvm.canonicalize.f64(double %b)
  %c = call nsz double @llvm.maximumnum.f64(double %quiet_a, double %quiet_b)
  ret double %c
}
