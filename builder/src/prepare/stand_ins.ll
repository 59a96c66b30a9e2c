; rustc writes `min` and `max` as intrinsics that give NaN for a signalling NaN on most AMD
; processors, where Rust promises the other operand.

define float @__redwave_replaces.llvm.minnum.f32(float %a, float %b) {
  %c = call nsz float @llvm.minimumnum.f32(float %a, float %b)
  ret float %c
}

define double @__redwave_replaces.llvm.minnum.f64(double %a, double %b) {
  %c = call nsz double @llvm.minimumnum.f64(double %a, double %b)
  ret double %c
}

define float @__redwave_replaces.llvm.maxnum.f32(float %a, float %b) {
  %c = call nsz float @llvm.maximumnum.f32(float %a, float %b)
  ret float %c
}

define double @__redwave_replaces.llvm.maxnum.f64(double %a, double %b) {
  %c = call nsz double @llvm.maximumnum.f64(double %a, double %b)
  ret double %c
}
