; gfx908's MFMA for `bf16` takes two steps from each lane, where later ones take four.

define void @__redwave_matrix_add_bf16_product(ptr %sums, ptr %left, ptr %right) {
  %a = load [2 x <2 x i16>], ptr %left, align 4
  %a0 = extractvalue [2 x <2 x i16>] %a, 0
  %a1 = extractvalue [2 x <2 x i16>] %a, 1
  %b = load [2 x <2 x i16>], ptr %right, align 4
  %b0 = extractvalue [2 x <2 x i16>] %b, 0
  %b1 = extractvalue [2 x <2 x i16>] %b, 1
  %c = load <4 x float>, ptr %sums, align 4
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x8bf16(<2 x i16> %b0, <2 x i16> %a0, <4 x float> %c, i32 0, i32 0, i32 0)
  %e = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x8bf16(<2 x i16> %b1, <2 x i16> %a1, <4 x float> %d, i32 0, i32 0, i32 0)
  store <4 x float> %e, ptr %sums, align 4
  ret void
}
