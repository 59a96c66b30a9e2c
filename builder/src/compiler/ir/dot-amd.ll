; The dot product of two pairs of `f16`, in one instruction.

define float @__redwave_dot_f16(i32 %a, i32 %b, float %sum) {
  %left = bitcast i32 %a to <2 x half>
  %right = bitcast i32 %b to <2 x half>
  %y = call float @llvm.amdgcn.fdot2(<2 x half> %left, <2 x half> %right, float %sum, i1 false)
  ret float %y
}
