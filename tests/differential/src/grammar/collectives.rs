//! Wave and block operations. `GROUP` is `wave` or `block`, and `SCAN` one of its scans.

pub(crate) const EXCHANGE: &[&str] = &[
    "wave::shuffle(«T», «@64» % lanes_in_wave()).await",
    "wave::shuffle(«T», (wave::lane() «^;+» «1;2;4;8;15;16;31;32;63») % lanes_in_wave()).await",
    "wave::shuffle(«T», «#64» % lanes_in_wave()).await",
    "wave::broadcast(«T», «#64» % lanes_in_wave()).await",
    "wave::broadcast(«T», u[«#4»] as u8 as usize % lanes_in_wave()).await",
    "{ let lanes = wave::ballot(«bool»).await; \
       wave::broadcast(«T», lanes.trailing_zeros() as usize % lanes_in_wave()).await }",
    "wave::shuffle([«u8», «u8», «u8»], «@64» % lanes_in_wave()).await[«#3»] as «:T»",
];

pub(crate) const VOTE: &[&str] = &[
    "(wave::ballot(«bool»).await >> «0;0;8;31;32») as «:T»",
    "wave::ballot(«bool»).await.«count_ones;trailing_zeros;leading_zeros»() as «:T»",
    "wave::count_before(wave::ballot(«bool»).await) as «:T»",
    "wave::count_before(«u64») as «:T»",
    "if wave::«any;all»(«bool»).await { «T» } else { «T» }",
    "(wave::matching::<«1;2;3»>(«u32»).await >> «0;0;32») as «:T»",
    "(«wave::lane;wave::index;wave::count;thread::index;block::index»() as «:T»)",
];

pub(crate) const COMBINE_INTEGERS: &[&str] = &[
    "GROUP::reduce(«T», «Sum;Sum;Min;Max;Xor;Latest»).await",
    "GROUP::reduce(«T», «Sum;Sum;Min;Max;Xor;Latest»).await",
    "GROUP::SCAN(«T», «Sum;Sum;Min;Max;Xor;Latest»).await.«exclusive;inclusive»",
    "GROUP::SCAN(«T», «Sum;Sum;Min;Max;Xor;Latest»).await.«exclusive;inclusive»",
    "«T».wrapping_«sub;mul»(GROUP::SCAN(«T», «Sum;Max;Xor»).await.«exclusive;inclusive»)",
    "«T».wrapping_«shl;shr»(GROUP::SCAN(«u32», «Sum;Xor»).await.exclusive)",
    "GROUP::SCAN(«bool» as «:T», Sum).await.«exclusive;inclusive;total»",
    "{ let scan = GROUP::SCAN(«T», «Sum;Min;Max»).await; scan.total ^ scan.«exclusive;inclusive» }",
    "GROUP::SCAN([«u32» | 1, «u32»], Affine).await.«exclusive;inclusive;total»[«0;1;1»] as «:T»",
];

/// Whole numbers add up exactly in any order. Adding zero hides which zero a result is.
pub(crate) const COMBINE_FLOATS: &[&str] = &[
    "GROUP::reduce(«i16» as «:T», «Sum;Min;Max»).await + 0.0",
    "GROUP::SCAN(«i16» as «:T», «Sum;Min;Max»).await.«exclusive;inclusive» + 0.0",
    "GROUP::reduce(«T».quiet().max(-1e30), «Min;Max»).await + 0.0",
];

/// Branches and loops that a whole block takes alike.
pub(crate) const BLOCK_CONTROL: &[&str] = &[
    "if u[«#4»] >> «#8» & 1 == 0 BODY",
    "if (u[«#4»] as «i8;u32;i64») < u[«#4»] as _ BODY",
    "if block::reduce(«u32», «Sum;Xor»).await % 3 > 0 BODY",
    "for _ in 0..u[«#4»] % «3;4» BODY",
    "for _ in 0..2 BODY",
];

/// Branches and loops that a whole wave takes alike.
pub(crate) const WAVE_CONTROL: &[&str] = &[
    "if wave::«any;all»(«bool»).await BODY",
    "if wave::index() «== 0;% 2 == 1;+ 1 < wave::count()» BODY",
    "for _ in 0..wave::broadcast(«u8», «#16»).await % 4 BODY",
    "{ let mut left = «u8» % 4; while wave::any(left > 0).await { left = left.saturating_sub(1); BODY } }",
];

/// Between them, a block's threads look at every element of the shared array `$`.
pub(crate) const SEE_SHARED: &str = "for round in 0..LEN_usize.div_ceil(block::size()) { \
    see(&mut seen[«#4»], $[(round * block::size() + thread::index()).min(LEN - 1)]); }\n";
