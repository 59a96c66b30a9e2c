; AMD processors with waves of 64 lanes.

define i32 @__redwave_wave_size() {
  ret i32 64
}

define i64 @__redwave_ballot(i1 %vote) {
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
  ret i64 %votes
}

define i32 @__redwave_lanes_before(i64 %lanes) {
  %low = trunc i64 %lanes to i32
  %upper = lshr i64 %lanes, 32
  %high = trunc i64 %upper to i32
  %in_low = call i32 @llvm.amdgcn.mbcnt.lo(i32 %low, i32 0)
  %count = call i32 @llvm.amdgcn.mbcnt.hi(i32 %high, i32 %in_low)
  ret i32 %count
}
