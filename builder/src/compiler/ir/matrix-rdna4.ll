; WMMA on gfx12. The operands are swapped, which transposes the result.

define void @__redwave_matrix_add_TYPE_product(ptr %sums, ptr %left, ptr %right) {
  %a = load <8 x ELEMENT>, ptr %left, align 4
  %b = load <8 x ELEMENT>, ptr %right, align 4
  %c = load <8 x float>, ptr %sums, align 4
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.TYPE.v8f32.v8SUFFIX(<8 x ELEMENT> %b, <8 x ELEMENT> %a, <8 x float> %c)
  ; Without a use here, LLVM sinks products past barriers and spills the operands that wait for them.
  call void asm sideeffect "", "v"(<8 x float> %d) nounwind willreturn memory(inaccessiblemem: readwrite)
  store <8 x float> %d, ptr %sums, align 4
  ret void
}
