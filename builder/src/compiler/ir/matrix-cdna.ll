; MFMA. The operands are swapped, which transposes the result.

define void @__redwave_matrix_add_TYPE_product(ptr %sums, ptr %left, ptr %right) {
  %a = load <4 x ELEMENT>, ptr %left, align 4
  %b = load <4 x ELEMENT>, ptr %right, align 4
  %c = load <4 x float>, ptr %sums, align 4
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16MFMA_TYPE(<4 x ELEMENT> %b, <4 x ELEMENT> %a, <4 x float> %c, i32 0, i32 0, i32 0)
  store <4 x float> %d, ptr %sums, align 4
  ret void
}
