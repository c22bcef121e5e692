//! The main loop of the benchmark's Rust programs.

/// Takes the arguments FILE... ROUNDS. In each round it passes every file's text to `work`, and at the end it prints the
/// sum of the results.
pub fn run(work: impl Fn(&str) -> usize) {
    let mut arguments: Vec<String> = std::env::args().skip(1).collect();
    let rounds: u32 = arguments.pop().and_then(|last| last.parse().ok()).expect("a number of rounds");
    let inputs: Vec<String> = arguments.iter().map(|path| std::fs::read_to_string(path).expect(path)).collect();
    let sum: usize = (0..rounds).flat_map(|_| &inputs).map(|input| work(input)).sum();
    println!("{}", sum);
}
