; The dot product of two pairs of `f16`, where no instruction adds it to an `f32`.

define float @__redwave_dot_f16(i32 %a, i32 %b, float %sum) {
  %a.high = lshr i32 %a, 16
  %b.high = lshr i32 %b, 16
  %a0 = call float @__redwave_f16_to_f32(i32 %a)
  %b0 = call float @__redwave_f16_to_f32(i32 %b)
  %a1 = call float @__redwave_f16_to_f32(i32 %a.high)
  %b1 = call float @__redwave_f16_to_f32(i32 %b.high)
  %first = call float @llvm.fma.f32(float %a0, float %b0, float %sum)
  %y = call float @llvm.fma.f32(float %a1, float %b1, float %first)
  ret float %y
}
