; Crossing rows of 16 lanes where DPP cannot, in a wave of two rows.

; Each lane reads the other row's last lane, and an identity DPP move keeps that in row 1 only.
define i32 @__redwave_scan_across_rows(i32 %step, i32 %value, i32 %identity) {
  %last = call i32 @llvm.amdgcn.permlanex16.i32(i32 poison, i32 %value, i32 -1, i32 -1, i1 false, i1 true)
  %carried = call i32 @llvm.amdgcn.update.dpp.i32(i32 %identity, i32 %last, i32 228, i32 10, i32 15, i1 false)
  ret i32 %carried
}

; row_shr:1 stops at the end of a row, so lane 16 gets its value by hand.
define i32 @__redwave_previous_lane(i32 %value, i32 %fill) {
  %shifted = call i32 @llvm.amdgcn.update.dpp.i32(i32 %fill, i32 %value, i32 273, i32 15, i32 15, i1 false)
  %carried = call i32 @__redwave_read_lane(i32 %value, i32 15)
  %joined = call i32 @llvm.amdgcn.writelane.i32(i32 %carried, i32 16, i32 %shifted)
  ret i32 %joined
}
