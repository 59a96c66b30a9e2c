// Reads each function's inputs from the file `inputs`, and writes its results to `expected`.

fn main() {
    let bytes = std::fs::read("inputs").unwrap();
    let words: Vec<u64> = bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect();
    let mut results = Vec::new();
    for (function, inputs) in FUNCTIONS.iter().zip(words.as_chunks().0.chunks(THREADS + THREADS / BLOCK)) {
        let (own, shared) = inputs.split_at(THREADS);
        for (thread, x) in own.iter().enumerate() {
            results.extend(function(*x, shared[thread / BLOCK]).map(u64::to_ne_bytes));
        }
    }
    std::fs::write("expected", results.as_flattened()).unwrap();
}
