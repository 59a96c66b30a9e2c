; What every AMD processor stages fragments with.

define i32 @__redwave_matrix_in_register(i32 %value) {
  %same = call i32 asm "", "=v,0"(i32 %value) nounwind willreturn memory(none)
  ret i32 %same
}

; LLVM makes two or three instructions of the same in shifts and masks.
define i32 @__redwave_matrix_pair_halves(i32 %first, i32 %second, i1 %high) {
  %bytes = select i1 %high, i32 u0x07060302, i32 u0x05040100
  %pair = call i32 @llvm.amdgcn.perm(i32 %second, i32 %first, i32 %bytes)
  ret i32 %pair
}

define void @__redwave_matrix_keep_order() {
  call void @llvm.amdgcn.sched.barrier(i32 0)
  ret void
}

define i1 @__redwave_matrix_is_replicated() {
  ret i1 IS_REPLICATED
}
