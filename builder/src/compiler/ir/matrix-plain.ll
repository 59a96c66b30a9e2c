; AMD processors without matrix cores. A lane fetches the words of its row and its columns from the
; lanes that hold them. The outer loop stays a loop, since a kernel has dozens of these.

define void @__redwave_matrix_add_plain_product(ptr %sums, ptr %left, ptr %right, i1 %is_brain) {
start:
  %a = load <WORDS x i32>, ptr %left, align 4
  %b = load <WORDS x i32>, ptr %right, align 4
  %c = load <SUMS x float>, ptr %sums, align 4
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %row = and i32 %lane, 15
  %group = lshr i32 %lane, 4
  %first_column = mul i32 %group, SUMS
  br label %pairs
pairs:
  %pair = phi i32 [0, %start], [%next_pair, %pair_done]
  %before = phi <SUMS x float> [%c, %start], [%after, %pair_done]
  %word = urem i32 %pair, WORDS
  %holding_group = udiv i32 %pair, WORDS
  %holders = mul i32 %holding_group, 16
  %own_a = extractelement <WORDS x i32> %a, i32 %word
  %own_b = extractelement <WORDS x i32> %b, i32 %word
  %row_holder = add i32 %holders, %row
  %first_holder = add i32 %holders, %first_column
  %a_pair = call i32 @__redwave_shuffle(i32 %own_a, i32 %row_holder)
  br label %columns
columns:
  %column = phi i32 [0, %pairs], [%next_column, %columns]
  %partial = phi <SUMS x float> [%before, %pairs], [%after, %columns]
  %column_holder = add i32 %first_holder, %column
  %b_pair = call i32 @__redwave_shuffle(i32 %own_b, i32 %column_holder)
  %sum = extractelement <SUMS x float> %partial, i32 %column
  %new_sum = call float @__redwave_matrix_add_pair(float %sum, i32 %a_pair, i32 %b_pair, i1 %is_brain)
  %after = insertelement <SUMS x float> %partial, float %new_sum, i32 %column
  %next_column = add i32 %column, 1
  %more_columns = icmp ult i32 %next_column, SUMS
  br i1 %more_columns, label %columns, label %pair_done
pair_done:
  %next_pair = add i32 %pair, 1
  %more_pairs = icmp ult i32 %next_pair, 8
  br i1 %more_pairs, label %pairs, label %done, !llvm.loop !900
done:
  store <SUMS x float> %after, ptr %sums, align 4
  ret void
}

!900 = distinct !{!900, !{!"llvm.loop.unroll.disable"}}

define float @__redwave_matrix_add_pair(float %sum, i32 %a, i32 %b, i1 %is_brain) {
  %a_high = lshr i32 %a, 16
  %b_high = lshr i32 %b, 16
  %a0 = call float @__redwave_matrix_widen(i32 %a, i1 %is_brain)
  %b0 = call float @__redwave_matrix_widen(i32 %b, i1 %is_brain)
  %a1 = call float @__redwave_matrix_widen(i32 %a_high, i1 %is_brain)
  %b1 = call float @__redwave_matrix_widen(i32 %b_high, i1 %is_brain)
  %half = call float @llvm.fma.f32(float %a0, float %b0, float %sum)
  %whole = call float @llvm.fma.f32(float %a1, float %b1, float %half)
  ret float %whole
}

define float @__redwave_matrix_widen(i32 %bits, i1 %is_brain) {
  %of_half = call float @__redwave_f16_to_f32(i32 %bits)
  %high = shl i32 %bits, 16
  %of_brain = bitcast i32 %high to float
  %wide = select i1 %is_brain, float %of_brain, float %of_half
  ret float %wide
}
