; NVIDIA's `mma`, for eight columns.

define void @__redwave_matrix_add_TYPE_columns(ptr %sums, ptr %left, ptr %right) {
  %a = load [4 x MMA_PAIR], ptr %left, align 4
  %a0 = extractvalue [4 x MMA_PAIR] %a, 0
  %a1 = extractvalue [4 x MMA_PAIR] %a, 1
  %a2 = extractvalue [4 x MMA_PAIR] %a, 2
  %a3 = extractvalue [4 x MMA_PAIR] %a, 3
  %b = load [2 x MMA_PAIR], ptr %right, align 4
  %b0 = extractvalue [2 x MMA_PAIR] %b, 0
  %b1 = extractvalue [2 x MMA_PAIR] %b, 1
  %c = load [4 x float], ptr %sums, align 4
  %c0 = extractvalue [4 x float] %c, 0
  %c1 = extractvalue [4 x float] %c, 1
  %c2 = extractvalue [4 x float] %c, 2
  %c3 = extractvalue [4 x float] %c, 3
  %d = call {float, float, float, float} @llvm.nvvm.mma.m16n8k16.row.col.MMA_TYPE(MMA_PAIR %a0, MMA_PAIR %a1, MMA_PAIR %a2, MMA_PAIR %a3, MMA_PAIR %b0, MMA_PAIR %b1, float %c0, float %c1, float %c2, float %c3)
  store {float, float, float, float} %d, ptr %sums, align 4
  ret void
}
