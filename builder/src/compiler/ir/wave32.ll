; AMD processors with waves of 32 lanes.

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
