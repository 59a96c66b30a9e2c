; RDNA, with waves of 32 lanes.

define i32 @__redwave_wave_size() {
  ret i32 32
}

define i64 @__redwave_ballot(i1 %vote) {
  %votes = call i32 @llvm.amdgcn.ballot.i32(i1 %vote)
  %wide = zext i32 %votes to i64
  ret i64 %wide
}

define i32 @__redwave_lanes_before(i64 %lanes) {
  %low = trunc i64 %lanes to i32
  %count = call i32 @llvm.amdgcn.mbcnt.lo(i32 %low, i32 0)
  ret i32 %count
}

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
