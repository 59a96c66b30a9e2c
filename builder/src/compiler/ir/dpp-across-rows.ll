; Crossing rows of 16 lanes with DPP, in a wave of four rows.

; Step 4 is row_bcast:15 into rows 1 and 3, and step 5 row_bcast:31 into rows 2 and 3.
define i32 @__redwave_scan_across_rows(i32 %step, i32 %value, i32 %identity) {
  %is_fourth = icmp eq i32 %step, 4
  br i1 %is_fourth, label %pairs, label %halves
pairs:
  %from15 = call i32 @llvm.amdgcn.update.dpp.i32(i32 %identity, i32 %value, i32 322, i32 10, i32 15, i1 false)
  ret i32 %from15
halves:
  %from31 = call i32 @llvm.amdgcn.update.dpp.i32(i32 %identity, i32 %value, i32 323, i32 12, i32 15, i1 false)
  ret i32 %from31
}

; wave_shr:1
define i32 @__redwave_previous_lane(i32 %value, i32 %fill) {
  %shifted = call i32 @llvm.amdgcn.update.dpp.i32(i32 %fill, i32 %value, i32 312, i32 15, i32 15, i1 false)
  ret i32 %shifted
}
