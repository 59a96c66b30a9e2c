; MFMA. The operands are swapped, which transposes the result.

define void @__redwave_matrix_add_product(ptr %sums, ptr %left, ptr %right) {
  %a = load <4 x half>, ptr %left, align 4
  %b = load <4 x half>, ptr %right, align 4
  %c = load <4 x float>, ptr %sums, align 4
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %b, <4 x half> %a, <4 x float> %c, i32 0, i32 0, i32 0)
  store <4 x float> %d, ptr %sums, align 4
  ret void
}
