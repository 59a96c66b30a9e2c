; What every AMD processor moves fragments with.

; LLVM makes two or three instructions of the same in shifts and masks.
define i32 @__redwave_matrix_pair_halves(i32 %first, i32 %second, i1 %high) {
  %bytes = select i1 %high, i32 u0x07060302, i32 u0x05040100
  %pair = call i32 @llvm.amdgcn.perm(i32 %second, i32 %first, i32 %bytes)
  ret i32 %pair
}

; Only RDNA3 calls this.
define i32 @__redwave_matrix_of_other_half(i32 %value) {
  %other = call i32 @llvm.amdgcn.permlanex16.i32(i32 poison, i32 %value, i32 u0x76543210, i32 u0xfedcba98, i1 false, i1 true)
  ret i32 %other
}

define i1 @__redwave_matrix_is_replicated() {
  ret i1 IS_REPLICATED
}

define void @__redwave_matrix_add_product(ptr %sums, ptr %left, ptr %right, i1 %is_brain) {
  br i1 %is_brain, label %brain, label %half
brain:
  call void @__redwave_matrix_add_bf16_product(ptr %sums, ptr %left, ptr %right)
  ret void
half:
  call void @__redwave_matrix_add_f16_product(ptr %sums, ptr %left, ptr %right)
  ret void
}

define i1 @__redwave_matrix_has_cores() {
  ret i1 HAS_CORES
}
